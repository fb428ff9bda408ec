#include "files/inflater.hpp"

#include <algorithm>
#include <new>
#include <string>

#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::uint64_t kInputBytes = 16'384;

int window_bits(Encoding encoding) {
  constexpr int kGzipWrapper = 16;
  if (encoding == Encoding::deflate) return -MAX_WBITS;
  return encoding == Encoding::gzip ? MAX_WBITS + kGzipWrapper : MAX_WBITS;
}

}  // namespace

Inflater::Inflater(const Source& source, Encoding encoding)
    : source_(&source), end_(source.size()), encoding_(encoding) {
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
  return encoding_ == Encoding::gzip && end_ - used() >= 2 && source_->read(used(), 2) == "\x1f\x8b";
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
      throw Truncated("its compressed data ends early");
    } else if (status != Z_OK) {
      throw Damaged(std::string("its compressed data is invalid (") +
                    (state_.msg != nullptr ? state_.msg : zError(status)) + ")");
    }
  }
  return into.size() - state_.avail_out;
}

bool Inflater::may_produce(std::uint64_t count) const {
  constexpr std::uint64_t kBestRatio = 1032;
  constexpr std::uint64_t kHeldByZlib = 16;
  return count / kBestRatio <= end_ - used() + kHeldByZlib;
}

std::unique_ptr<Decoder> Inflater::clone() {
  auto twin = std::make_unique<Inflater>(*source_, encoding_);
  inflateEnd(&twin->state_);
  if (inflateCopy(&twin->state_, &state_) != Z_OK) throw std::bad_alloc();
  twin->state_.avail_in = 0;
  twin->next_ = used();
  twin->finished_ = finished_;
  return twin;
}

}  // namespace shipscan::files
