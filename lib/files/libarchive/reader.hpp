// One reading of a Source by libarchive, whose failures become refusals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "files/libarchive/functions.hpp"
#include "files/source.hpp"

namespace shipscan::files::libarchive {

class Reader {
 public:
  /// For messages, `kind` is what the source is ("a tar archive"), and `part` what can be wrong in it.
  /// Throws Unsupported if there is no libarchive.
  Reader(const Source& source, std::string kind, std::string_view part);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { functions_->read_free(handle_); }

  [[nodiscard]] const Functions& functions() const { return *functions_; }
  [[nodiscard]] archive* handle() const { return handle_; }

  /// Switches on a filter or a format, before open().
  void enable(int (*support)(archive*));
  void open() { check(functions_->read_open2(handle_, this, nullptr, supply, skip, nullptr)); }

  /// Null after the last.
  archive_entry* next_entry();

  /// More of the entry's content, valid until the next call; empty at its end.
  std::string_view next_block();

  /// How much of the source libarchive has been given.
  [[nodiscard]] std::uint64_t used() const { return used_; }

  /// Throws the refusal that a function's status stands for, if any.
  void check(int status) const;

 private:
  static std::ptrdiff_t supply(archive* handle, void* self, const void** bytes) noexcept;
  static std::int64_t skip(archive* handle, void* self, std::int64_t count) noexcept;

  const Source* source_;
  std::string kind_;
  std::string_view part_;
  const Functions* functions_;
  archive* handle_ = nullptr;
  std::string buffer_;
  std::string_view unused_;  // The end of the buffer.
  std::uint64_t used_ = 0;
  bool met_end_ = false;
  std::exception_ptr failure_;  // The source's own, which must not unwind through C.
};

}  // namespace shipscan::files::libarchive
