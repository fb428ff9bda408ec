#include "files/inflater.hpp"

#include <algorithm>
#include <new>
#include <string>

#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::uint64_t kInputBytes = 16'384;
constexpr std::uint64_t kDiscardedBytes = 262'144;

int window_bits(Encoding encoding) {
  constexpr int kGzipWrapper = 16;
  if (encoding == Encoding::deflate) return -MAX_WBITS;
  return encoding == Encoding::gzip ? MAX_WBITS + kGzipWrapper : MAX_WBITS;
}

[[noreturn]] void ends_early() { throw Truncated("its compressed data ends early"); }
[[noreturn]] void too_much() { throw OverLimit(kMostDecompressedBytes, "decompressed bytes"); }

}  // namespace

Inflater::Inflater(const Source& source, Range range, Encoding encoding)
    : source_(&source), next_(range.begin), end_(range.end), encoding_(encoding) {
  if (inflateInit2(&state_, window_bits(encoding)) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() { inflateEnd(&state_); }

void Inflater::load() {
  input_.resize(std::min(kInputBytes, end_ - next_));
  source_->read(next_, input_);
  next_ += input_.size();
  source_->note_progress(next_);
  state_.next_in = reinterpret_cast<Bytef*>(input_.data());
  state_.avail_in = static_cast<uInt>(input_.size());
}

// Appending to a gzip file, and parallel compressors, make several members.
bool Inflater::another_member() const {
  return encoding_ == Encoding::gzip && end_ - offset() >= 2 && source_->read(offset(), 2) == "\x1f\x8b";
}

std::size_t Inflater::produce(std::span<char> into) {
  state_.next_out = reinterpret_cast<Bytef*>(into.data());
  state_.avail_out = static_cast<uInt>(into.size());
  while (state_.avail_out > 0 && !finished_) {
    if (state_.avail_in == 0) load();
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      finished_ = !another_member();
      if (!finished_) inflateReset(&state_);
    } else if (status == Z_BUF_ERROR) {
      ends_early();
    } else if (status != Z_OK) {
      throw Damaged(std::string("its compressed data is invalid (") +
                    (state_.msg != nullptr ? state_.msg : zError(status)) + ")");
    }
  }
  const std::size_t count = into.size() - state_.avail_out;
  produced_ += count;
  if (produced_ > kMostDecompressedBytes) too_much();
  return count;
}

void Inflater::discard(std::uint64_t count) {
  // A size that cannot be reached is refused before any work is done for it.
  constexpr std::uint64_t kBestRatio = 1032;
  constexpr std::uint64_t kHeldByZlib = 16;
  if (count > kMostDecompressedBytes - produced_) too_much();
  if (count / kBestRatio > end_ - offset() + kHeldByZlib) ends_early();
  discarded_.resize(std::max<std::uint64_t>(discarded_.size(), std::min(count, kDiscardedBytes)));
  while (count > 0) {
    const std::size_t wanted = std::min<std::uint64_t>(count, discarded_.size());
    if (produce(std::span(discarded_).first(wanted)) < wanted) ends_early();
    count -= wanted;
  }
}

}  // namespace shipscan::files
