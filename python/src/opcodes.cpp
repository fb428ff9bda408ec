#include "opcodes.hpp"

#include <nanobind/nanobind.h>

#include <string>

namespace shipscan::python {

namespace nb = nanobind;

std::uint64_t Opcodes::line(long long number) { return 2 + std::to_string(number).size(); }

std::uint64_t Opcodes::other_atom(PyObject* object) const {
  if (object == Py_None) return 1;
  if (PyBool_Check(object)) return protocol_ >= 2 ? 1 : 4;
  return 2 + nb::len(nb::repr(object));
}

std::uint64_t Opcodes::integer(PyObject* object) const {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0 && value >= INT32_MIN && value <= INT32_MAX) return small_integer(value);
  if (overflow == 0 && protocol_ < 2) return 1 + line(value);
  const auto bits = nb::cast<std::uint64_t>(nb::handle(object).attr("bit_length")());
  if (protocol_ < 2) return 4 + (bits * 30'103 / 100'000);  // Decimal digits.
  return header((bits / 8) + 1, true) + (bits / 8) + 1;
}

std::uint64_t Opcodes::character(Py_UCS4 c) const {
  if (protocol_ > 0) return 1U + (c >= 0x80 ? 1 : 0) + (c >= 0x800 ? 1 : 0) + (c >= 0x10000 ? 1 : 0);
  if (c >= 0x10000) return 10;
  return c >= 0x100 || c == '\\' || c == 0 || c == '\n' || c == '\r' || c == 0x1A ? 6 : 1;
}

// Counted here, because asking Python for the UTF-8 form would leave a copy in the string.
std::uint64_t Opcodes::other_text(PyObject* object) const {
  std::uint64_t size = 0;
  for (Py_ssize_t i = 0; i < PyUnicode_GET_LENGTH(object); ++i) size += character(PyUnicode_READ_CHAR(object, i));
  return size + (protocol_ == 0 ? 2 : header(size, protocol_ >= 4));
}

std::uint64_t Opcodes::bytes_as_text(std::uint64_t size, std::string_view content) const {
  for (const char c : content) size += character(static_cast<unsigned char>(c)) - 1;
  return size + (protocol_ == 0 ? 2 : header(size, false));
}

std::optional<std::uint64_t> Opcodes::buffer(PyObject* object) const {
  const Py_buffer* view = PyPickleBuffer_GetBuffer(object);
  if (view == nullptr) PyErr_Clear();
  if (view == nullptr || protocol_ < 5 || PyBuffer_IsContiguous(view, 'A') == 0) return std::nullopt;
  const auto size = static_cast<std::uint64_t>(view->len);
  return view->readonly != 0 ? bytes(size) : 9 + size;
}

std::uint64_t Opcodes::envelope(std::uint64_t framed, std::uint64_t breaks) const {
  constexpr std::uint64_t kFrameHeader = 9;
  const std::uint64_t frames = protocol_ >= 4 && framed >= 3 ? 1 + (framed / kFrame) + breaks : 0;
  return (protocol_ >= 2 ? 3 : 1) + (frames * kFrameHeader);
}

}  // namespace shipscan::python
