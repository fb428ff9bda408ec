// Reads a Source from front to back, and knows what each part costs in the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "files/source.hpp"

namespace shipscan::files {

/// Whatever takes bytes throws Truncated if there are too few.
class Stream {
 public:
  explicit Stream(const Source& source);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// The next `count` bytes, or all that are left, without taking them. Valid until the next call.
  [[nodiscard]] std::string_view peek(std::size_t count) {
    if (buffered() < count) fill(count);
    return std::string_view(buffer_).substr(cursor_, count);
  }

  [[nodiscard]] bool at_end() { return peek(1).empty(); }

  /// Valid until the next call. The caller bounds `count`.
  std::string_view take(std::size_t count) {
    const std::string_view bytes = peek(count);
    if (bytes.size() < count) ends_early(count - bytes.size());
    cursor_ += count;
    return bytes;
  }

  std::uint64_t take_number(std::size_t width) { return little_endian(take(width)); }

  /// Takes a line and its end, and gives its first `kept` bytes.
  std::string take_line(std::size_t kept);

  /// Stored bytes are not read. Gives what the skipped bytes cost in the file.
  std::uint64_t skip(std::uint64_t count);

  /// The place in the file. It never goes back. In compressed data it is interpolated within a small block.
  [[nodiscard]] std::uint64_t offset() const {
    if (!compressed_) return block_.end - buffered();
    return buffer_.empty() ? block_.end : block_.begin + (block_.size() * cursor_ / buffer_.size());
  }

  [[nodiscard]] bool compressed() const { return compressed_; }

  /// What the rest of the source costs in the file.
  [[nodiscard]] std::uint64_t bytes_left() const { return source_->extent().end - offset(); }

 private:
  [[nodiscard]] std::size_t buffered() const { return buffer_.size() - cursor_; }
  void fill(std::size_t count);
  [[noreturn]] static void ends_early(std::uint64_t missing);

  const Source* source_;
  bool compressed_;
  std::string buffer_;
  std::size_t cursor_ = 0;
  std::uint64_t next_ = 0;  // The source's offset that follows the buffer.
  Range block_;             // The part of the file that the buffer was made from.
};

}  // namespace shipscan::files
