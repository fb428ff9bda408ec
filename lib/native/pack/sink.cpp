#include "native/pack/sink.hpp"

#include <algorithm>

namespace shipscan::native {

Sink::Sink(std::vector<std::byte>& payload, std::uint64_t expected_size) : payload_(&payload) {
  if (payload.capacity() < expected_size) payload.clear();
  payload.reserve(expected_size);
  open_window(sizeof(format::Header));
}

void Sink::open_window(std::uint64_t position) {
  constexpr std::size_t kWindow = 16'384;
  std::uint64_t end = position + kWindow;
  if (position < payload_->capacity()) end = std::min<std::uint64_t>(end, payload_->capacity());
  if (payload_->size() < end) payload_->resize(end);
  begin_ = next_ = payload_->data() + position;
  end_ = payload_->data() + end;
}

void Sink::append_across_windows(const void* bytes, std::size_t size) {
  for (const auto* from = static_cast<const std::byte*>(bytes); size > 0;) {
    if (next_ == end_) {
      checksum_.add(begin_, static_cast<std::size_t>(next_ - begin_));
      open_window(position());
    }
    const std::size_t piece = std::min(size, static_cast<std::size_t>(end_ - next_));
    std::memcpy(next_, from, piece);
    next_ += piece;
    from += piece;
    size -= piece;
  }
}

void Sink::patch(std::uint64_t position, std::uint64_t word) {
  std::memcpy(payload_->data() + position, &word, sizeof word);
  patched_ = true;
}

void Sink::finish(format::Header header) {
  checksum_.add(begin_, static_cast<std::size_t>(next_ - begin_));
  header.size = position();
  payload_->resize(header.size);
  header.checksum =
      patched_ ? abi::checksum_of(payload_->data() + sizeof header, header.size - sizeof header) : checksum_.value();
  header.checksum = abi::checksum_of(&header, sizeof header);
  std::memcpy(payload_->data(), &header, sizeof header);
}

}  // namespace shipscan::native
