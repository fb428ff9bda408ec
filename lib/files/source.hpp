// Bytes that can be read at any offset: a file, memory, a part of another Source, or what that decompresses to.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "files/refusals.hpp"

namespace shipscan::files {

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
};

/// Offsets count a source's own bytes. Places and costs count those of the file that it lies in, as reports do.
class Source {
 public:
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// `offset`, or the size if that is less. Compressed data is read only that far, where size() has to read it all.
  [[nodiscard]] virtual std::uint64_t reach(std::uint64_t offset) const = 0;
  [[nodiscard]] std::uint64_t size() const { return reach(std::numeric_limits<std::uint64_t>::max()); }

  /// Refuses an offset that compressed data cannot reach, before any work is done for it.
  virtual void expect(std::uint64_t /*offset*/) const {}

  /// Both throw Truncated if the range is not all there.
  void read(std::uint64_t offset, std::span<char> into) const;
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t count) const;

  /// The first bytes, which tell the format.
  [[nodiscard]] std::string head() const;

  /// Where in the file the byte at `offset` is. A later byte never has an earlier place.
  [[nodiscard]] virtual std::uint64_t place(std::uint64_t offset) const { return offset; }

  /// The part of the file that all of the source takes up.
  [[nodiscard]] virtual Range extent() const { return {place(0), place(size())}; }

  [[nodiscard]] std::uint64_t cost(Range range) const { return place(range.end) - place(range.begin); }
  [[nodiscard]] std::uint64_t cost() const { return extent().size(); }

  [[nodiscard]] virtual bool compressed() const { return outer_ != nullptr && outer_->compressed(); }

  /// How many archives and compressors lie between this and the file.
  [[nodiscard]] std::size_t depth() const { return depth_; }

  /// All the sources in one file share it.
  [[nodiscard]] Budget& budget() const { return *budget_; }

  virtual void note_progress(std::uint64_t /*offset*/) const {}

 protected:
  Source() = default;
  explicit Source(const Source* outer) : outer_(outer), depth_(outer->depth_ + 1), budget_(outer->budget_) {}

  [[nodiscard]] const Source& outer() const { return *outer_; }

 private:
  /// The range is all there.
  virtual void copy(std::uint64_t offset, std::span<char> into) const = 0;

  void require(std::uint64_t offset, std::uint64_t count) const;

  const Source* outer_ = nullptr;
  std::size_t depth_ = 0;
  Budget own_budget_;
  Budget* budget_ = &own_budget_;
};

class MemorySource final : public Source {
 public:
  /// `bytes` must outlive it.
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::uint64_t reach(std::uint64_t offset) const override {
    return std::min<std::uint64_t>(offset, bytes_.size());
  }

 private:
  void copy(std::uint64_t offset, std::span<char> into) const override {
    bytes_.copy(into.data(), into.size(), offset);
  }

  std::string_view bytes_;
};

class FileSource final : public Source {
 public:
  /// Throws Unreadable unless `file` is a regular file that can be opened. `reached` is told how far streams have got.
  FileSource(const std::filesystem::path& file, std::function<void(std::uint64_t)> reached);
  ~FileSource() override;

  [[nodiscard]] std::uint64_t reach(std::uint64_t offset) const override { return std::min(offset, size_); }
  void note_progress(std::uint64_t offset) const override { reached_(offset); }

 private:
  void copy(std::uint64_t offset, std::span<char> into) const override;

  // Not mapped: a file that is cut short while it is mapped kills the reader.
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  std::function<void(std::uint64_t)> reached_;
};

/// A range of another source, which must hold all of it and outlive the slice.
class Slice final : public Source {
 public:
  Slice(const Source& whole, Range range) : Source(&whole), range_(range) {}

  [[nodiscard]] std::uint64_t reach(std::uint64_t offset) const override { return std::min(offset, range_.size()); }
  [[nodiscard]] std::uint64_t place(std::uint64_t offset) const override {
    return outer().place(range_.begin + offset);
  }
  void note_progress(std::uint64_t offset) const override { outer().note_progress(range_.begin + offset); }

 private:
  void copy(std::uint64_t offset, std::span<char> into) const override { outer().read(range_.begin + offset, into); }

  Range range_;
};

/// The unsigned number in at most eight bytes.
[[nodiscard]] inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) number = (number << 8U) | static_cast<unsigned char>(bytes[i]);
  return number;
}

}  // namespace shipscan::files
