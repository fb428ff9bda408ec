// How many bytes the pickle format spends on each thing, at one protocol.
#pragma once

#include <Python.h>

#include <cstdint>
#include <string_view>

namespace shipscan::python {

class Opcodes {
 public:
  explicit Opcodes(int protocol) : protocol_(protocol) {}

  [[nodiscard]] int protocol() const { return protocol_; }

  /// Storing an object in the memo, and fetching it.
  [[nodiscard]] std::uint64_t put(std::uint64_t index) const { return protocol_ >= 4 ? 1 : get(index); }
  [[nodiscard]] std::uint64_t get(std::uint64_t index) const;

  /// None, a bool, an int or a float.
  [[nodiscard]] std::uint64_t atom(PyObject* object) const;
  [[nodiscard]] std::uint64_t text(PyObject* object) const;

  /// From protocol 3 on.
  [[nodiscard]] std::uint64_t bytes(std::uint64_t size) const;

  /// Before that, bytes are written as text, in which some of them take more room.
  [[nodiscard]] std::uint64_t bytes_as_text(std::uint64_t size, std::string_view content) const;

  /// The opcodes around a tuple's items, and those that add items to a list, a dict or a set.
  [[nodiscard]] std::uint64_t tuple(std::uint64_t items) const;
  [[nodiscard]] std::uint64_t batches(std::uint64_t items) const;
  [[nodiscard]] std::uint64_t empty_container() const { return protocol_ == 0 ? 2 : 1; }

  /// The start, the end, and the frames around `framed` bytes that are interrupted by `breaks` large values.
  [[nodiscard]] std::uint64_t envelope(std::uint64_t framed, std::uint64_t breaks) const;

  static constexpr std::uint64_t kFrame = 65'536;

 private:
  [[nodiscard]] std::uint64_t integer(PyObject* object) const;
  [[nodiscard]] std::uint64_t character(Py_UCS4 c) const;

  int protocol_;
};

}  // namespace shipscan::python
