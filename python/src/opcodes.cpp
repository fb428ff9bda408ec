#include "opcodes.hpp"

#include <nanobind/nanobind.h>

#include <string>

namespace shipscan::python {
namespace {

namespace nb = nanobind;

constexpr std::uint64_t kBatch = 1000;

// An opcode and a length of 1, 4 or 8 bytes.
std::uint64_t header(std::uint64_t size, bool has_short_form) {
  if (size <= UINT8_MAX && has_short_form) return 2;
  return size <= UINT32_MAX ? 5 : 9;
}

}  // namespace

std::uint64_t Opcodes::get(std::uint64_t index) const {
  return protocol_ == 0 ? 2 + std::to_string(index).size() : header(index, true);
}

std::uint64_t Opcodes::atom(PyObject* object) const {
  if (object == Py_None) return 1;
  if (PyBool_Check(object)) return protocol_ >= 2 ? 1 : 4;
  if (PyLong_CheckExact(object)) return integer(object);
  return protocol_ >= 1 ? 9 : 2 + nb::len(nb::repr(object));
}

std::uint64_t Opcodes::integer(PyObject* object) const {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0 && value >= INT32_MIN && value <= INT32_MAX) {
    if (protocol_ == 0) return 2 + std::to_string(value).size();
    if (value < 0 || value > UINT16_MAX) return 5;
    return value <= UINT8_MAX ? 2 : 3;
  }
  if (overflow == 0 && protocol_ < 2) return 3 + std::to_string(value).size();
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
std::uint64_t Opcodes::text(PyObject* object) const {
  const Py_ssize_t length = PyUnicode_GET_LENGTH(object);
  auto size = static_cast<std::uint64_t>(length);
  if (protocol_ == 0 || !PyUnicode_IS_ASCII(object)) {
    size = 0;
    for (Py_ssize_t i = 0; i < length; ++i) size += character(PyUnicode_READ_CHAR(object, i));
  }
  return size + (protocol_ == 0 ? 2 : header(size, protocol_ >= 4));
}

std::uint64_t Opcodes::bytes(std::uint64_t size) const { return header(size, true) + size; }

std::uint64_t Opcodes::bytes_as_text(std::uint64_t size, std::string_view content) const {
  for (const char c : content) size += character(static_cast<unsigned char>(c)) - 1;
  return size + (protocol_ == 0 ? 2 : header(size, false));
}

std::uint64_t Opcodes::tuple(std::uint64_t items) const {
  if (items == 0) return empty_container();
  return protocol_ >= 2 && items <= 3 ? 1 : 2;
}

std::uint64_t Opcodes::batches(std::uint64_t items) const {
  if (protocol_ == 0 || items <= 1) return items;
  return 2 * ((items + kBatch - 1) / kBatch);
}

std::uint64_t Opcodes::envelope(std::uint64_t framed, std::uint64_t breaks) const {
  constexpr std::uint64_t kFrameHeader = 9;
  const std::uint64_t frames = protocol_ >= 4 && framed >= 3 ? 1 + (framed / kFrame) + breaks : 0;
  return (protocol_ >= 2 ? 3 : 1) + (frames * kFrameHeader);
}

}  // namespace shipscan::python
