// Reads a range of a Source from front to back, decompressing it if need be, and knows what each part costs in the
// file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "files/source.hpp"

namespace shipscan::files {

class Inflater;

enum class Encoding : std::uint8_t { stored, deflate, zlib, gzip };

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
};

/// Whatever takes bytes throws Truncated if there are too few.
class Stream {
 public:
  Stream(const Source& source, Range range, Encoding encoding = Encoding::stored);
  explicit Stream(const Source& source, Encoding encoding = Encoding::stored)
      : Stream(source, {0, source.size()}, encoding) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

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

  /// The offset in the source. It never goes back. In compressed data it is interpolated within a small block.
  [[nodiscard]] std::uint64_t offset() const {
    if (!inflater_) return block_.end - buffered();
    return buffer_.empty() ? block_.end : block_.begin + (block_.size() * cursor_ / buffer_.size());
  }

  [[nodiscard]] bool compressed() const { return inflater_ != nullptr; }

  /// What the rest of the range costs in the file.
  [[nodiscard]] std::uint64_t bytes_left() const { return end_ - offset(); }

 private:
  [[nodiscard]] std::size_t buffered() const { return buffer_.size() - cursor_; }
  void fill(std::size_t count);
  [[noreturn]] static void ends_early(std::uint64_t missing);

  const Source* source_;
  std::uint64_t end_;
  std::unique_ptr<Inflater> inflater_;
  std::string buffer_;
  std::size_t cursor_ = 0;
  Range block_;  // What the buffer was made from.
};

}  // namespace shipscan::files
