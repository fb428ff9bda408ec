#include "native/pack/sink.hpp"

#include <algorithm>
#include <utility>

namespace shipscan::native {

Sink::Sink(std::vector<std::byte>& payload, std::uint64_t expected_size)
    : payload_(&payload), piece_(std::make_unique_for_overwrite<std::array<std::byte, kPiece>>()) {
  payload.clear();
  payload.reserve(expected_size);
  payload.resize(sizeof(format::Header));
}

void Sink::emit(const std::byte* bytes, std::size_t size) {
  checksum_.add(bytes, size);
  payload_->insert(payload_->end(), bytes, bytes + size);
}

void Sink::flush() { emit(piece_->data(), std::exchange(gathered_, 0)); }

void Sink::append_large(const void* bytes, std::size_t size) {
  flush();
  const auto* next = static_cast<const std::byte*>(bytes);
  for (; size > kPiece / 2; size -= kPiece / 2, next += kPiece / 2) emit(next, kPiece / 2);
  append(next, size);
}

void Sink::patch(std::uint64_t position, std::uint64_t word) {
  flush();
  std::memcpy(payload_->data() + position, &word, sizeof word);
  patched_ = true;
}

void Sink::finish(format::Header header) {
  flush();
  header.size = payload_->size();
  header.checksum =
      patched_ ? abi::checksum_of(payload_->data() + sizeof header, header.size - sizeof header) : checksum_.value();
  header.checksum = abi::checksum_of(&header, sizeof header);
  std::memcpy(payload_->data(), &header, sizeof header);
}

}  // namespace shipscan::native
