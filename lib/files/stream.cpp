#include "files/stream.hpp"

#include <algorithm>
#include <span>

#include "core/units.hpp"
#include "files/inflater.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::size_t kStoredBlock = 4096;
constexpr std::size_t kCompressedBlock = 512;  // Bounds how much of one value's cost can go to its neighbour.

}  // namespace

Stream::Stream(const Source& source, Range range, Encoding encoding)
    : source_(&source),
      end_(range.end),
      inflater_(encoding == Encoding::stored ? nullptr : std::make_unique<Inflater>(source, range, encoding)),
      block_{range.begin, range.begin} {}

Stream::~Stream() = default;

void Stream::ends_early(std::uint64_t missing) {
  throw Truncated("it ends at least " + core::format_bytes(missing) + " too early");
}

void Stream::fill(std::size_t count) {
  block_.begin = offset();
  buffer_.erase(0, cursor_);
  cursor_ = 0;
  if (inflater_) {
    while (buffer_.size() < count) {
      const std::size_t kept = buffer_.size();
      buffer_.resize(kept + kCompressedBlock);
      const std::size_t got = inflater_->produce(std::span(buffer_).subspan(kept));
      buffer_.resize(kept + got);
      if (got == 0) break;
    }
    block_.end = inflater_->offset();
    return;
  }
  const std::size_t kept = buffer_.size();
  const std::size_t wanted = std::min<std::uint64_t>(std::max(count - kept, kStoredBlock), end_ - block_.end);
  buffer_.resize(kept + wanted);
  source_->read(block_.end, std::span(buffer_).subspan(kept));
  block_.end += wanted;
  source_->note_progress(block_.end);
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
  if (inflater_) {
    inflater_->discard(count);
    block_.end = inflater_->offset();
  } else {
    if (count > end_ - block_.end) ends_early(count - (end_ - block_.end));
    block_.end += count;
  }
  buffer_.clear();
  cursor_ = 0;
  return block_.end - start;
}

}  // namespace shipscan::files
