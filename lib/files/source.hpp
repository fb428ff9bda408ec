// Bytes that can be read at any offset: a file, or memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace shipscan::files {

class Source {
 public:
  /// Reads from `bytes`, which must outlive it.
  explicit Source(std::string_view bytes) : memory_(bytes), size_(bytes.size()) {}

  /// Throws Unreadable unless `file` is a regular file that can be opened. `reached` is told how far streams have got.
  Source(const std::filesystem::path& file, std::function<void(std::uint64_t)> reached);

  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Both throw Truncated if the range is not all there.
  void read(std::uint64_t offset, std::span<char> into) const;
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t count) const;

  void note_progress(std::uint64_t offset) const {
    if (reached_) reached_(offset);
  }

 private:
  void require(std::uint64_t offset, std::uint64_t count) const;

  // Not mapped: a file that is cut short while it is mapped kills the reader.
  int descriptor_ = -1;
  std::string_view memory_;
  std::uint64_t size_ = 0;
  std::function<void(std::uint64_t)> reached_;
};

/// The unsigned number in at most eight bytes.
[[nodiscard]] inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) number = (number << 8U) | static_cast<unsigned char>(bytes[i]);
  return number;
}

}  // namespace shipscan::files
