// How many bytes the pickle format spends on each thing, at one protocol.
#pragma once

#include <Python.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace shipscan::python {

class Opcodes {
 public:
  explicit Opcodes(int protocol) : protocol_(protocol) {}

  [[nodiscard]] int protocol() const { return protocol_; }

  /// Storing an object in the memo, and fetching it.
  [[nodiscard]] std::uint64_t put(std::uint64_t index) const { return protocol_ >= 4 ? 1 : get(index); }
  [[nodiscard]] std::uint64_t get(std::uint64_t index) const {
    return protocol_ == 0 ? line(static_cast<long long>(index)) : header(index, true);
  }

  /// None, a bool, an int or a float, which are never memoized.
  [[nodiscard]] static bool is_atom(PyObject* object) {
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || object == Py_None || PyBool_Check(object);
  }
  [[nodiscard]] std::uint64_t atom(PyObject* object) const {
    if (PyLong_CheckExact(object)) {
#if PY_VERSION_HEX >= 0x030C0000
      const auto* number = reinterpret_cast<PyLongObject*>(object);
      if (PyUnstable_Long_IsCompact(number) != 0) return small_integer(PyUnstable_Long_CompactValue(number));
#endif
      return integer(object);
    }
    return PyFloat_CheckExact(object) && protocol_ >= 1 ? 1 + sizeof(double) : other_atom(object);
  }

  [[nodiscard]] std::uint64_t text(PyObject* object) const {
    if (protocol_ == 0 || !PyUnicode_IS_ASCII(object)) return other_text(object);
    const auto size = static_cast<std::uint64_t>(PyUnicode_GET_LENGTH(object));
    return size + header(size, protocol_ >= 4);
  }

  /// From protocol 3 on.
  [[nodiscard]] static std::uint64_t bytes(std::uint64_t size) { return header(size, true) + size; }

  /// Before that, bytes are written as text, in which some of them take more room.
  [[nodiscard]] std::uint64_t bytes_as_text(std::uint64_t size, std::string_view content) const;

  /// Nothing if this PickleBuffer cannot be saved.
  [[nodiscard]] std::optional<std::uint64_t> buffer(PyObject* object) const;

  /// The opcodes around a tuple's items, and those that add items to a list, a dict or a set.
  [[nodiscard]] std::uint64_t tuple(std::uint64_t items) const {
    if (items == 0) return empty_container();
    return protocol_ >= 2 && items <= 3 ? 1 : 2;
  }
  [[nodiscard]] std::uint64_t batches(std::uint64_t items) const {
    constexpr std::uint64_t kBatch = 1000;
    return protocol_ == 0 || items <= 1 ? items : 2 * ((items + kBatch - 1) / kBatch);
  }
  [[nodiscard]] std::uint64_t empty_container() const { return protocol_ == 0 ? 2 : 1; }

  /// From protocol 4 on, and without its members.
  [[nodiscard]] std::uint64_t set(std::uint64_t items) const { return 1 + (items == 1 ? 2 : batches(items)); }

  /// Besides its class and its state: no arguments, NEWOBJ and BUILD.
  [[nodiscard]] static std::uint64_t plain_instance(bool has_state) { return has_state ? 3 : 2; }

  /// The start, the end, and the frames around `framed` bytes that are interrupted by `breaks` large values.
  [[nodiscard]] std::uint64_t envelope(std::uint64_t framed, std::uint64_t breaks) const;

  static constexpr std::uint64_t kFrame = 65'536;

 private:
  // An opcode and a length of 1, 4 or 8 bytes.
  static std::uint64_t header(std::uint64_t size, bool has_short_form) {
    if (size <= UINT8_MAX && has_short_form) return 2;
    return size <= UINT32_MAX ? 5 : 9;
  }
  static std::uint64_t line(long long number);  // An opcode, the digits and a newline.
  [[nodiscard]] std::uint64_t other_atom(PyObject* object) const;
  [[nodiscard]] std::uint64_t other_text(PyObject* object) const;
  [[nodiscard]] std::uint64_t small_integer(long long value) const {  // It fits in 32 bits.
    if (protocol_ == 0) return line(value);
    if (value < 0 || value > UINT16_MAX) return 5;
    return value <= UINT8_MAX ? 2 : 3;
  }
  [[nodiscard]] std::uint64_t integer(PyObject* object) const;
  [[nodiscard]] std::uint64_t character(Py_UCS4 c) const;

  int protocol_;
};

}  // namespace shipscan::python
