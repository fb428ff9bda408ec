#include "files/stream.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "core/units.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::size_t kStoredBlock = 4096;
constexpr std::size_t kCompressedBlock = 512;  // Bounds how much of one value's cost can go to its neighbour.

}  // namespace

Stream::Stream(const Source& source)
    : source_(&source), compressed_(source.compressed()), block_{source.place(0), source.place(0)} {}

void Stream::ends_early(std::uint64_t missing) {
  throw Truncated("it ends at least " + core::format_bytes(missing) + " too early");
}

void Stream::fill(std::size_t count) {
  const std::size_t kept = buffered();
  const std::uint64_t end =
      source_->reach(next_ + std::max(count - kept, compressed_ ? kCompressedBlock : kStoredBlock));
  block_ = {offset(), source_->place(end)};
  buffer_.erase(0, cursor_);
  cursor_ = 0;
  buffer_.resize(kept + (end - next_));
  source_->read(next_, std::span(buffer_).subspan(kept));
  next_ = end;
  source_->note_progress(end);
}

std::string Stream::take_line(std::size_t kept) {
  std::string line;
  for (;;) {
    if (at_end()) ends_early(1);
    const std::string_view rest = peek(buffered());
    const std::size_t length = std::min(rest.find('\n'), rest.size());
    line += rest.substr(0, std::min(length, kept - line.size()));
    cursor_ += std::min(length + 1, rest.size());
    if (length < rest.size()) return line;
  }
}

std::uint64_t Stream::skip(std::uint64_t count) {
  const std::uint64_t start = offset();
  if (count <= buffered()) {
    cursor_ += count;
    return offset() - start;
  }
  count -= buffered();
  const std::uint64_t end = next_ + std::min(count, std::numeric_limits<std::uint64_t>::max() - next_);
  source_->expect(end);
  if (const std::uint64_t found = source_->reach(end) - next_; found < count) ends_early(count - found);
  next_ = end;
  block_.end = source_->place(end);
  buffer_.clear();
  cursor_ = 0;
  return block_.end - start;
}

}  // namespace shipscan::files
