// Appends to a payload and keeps its checksum.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "native/abi/checksum.hpp"
#include "native/pack/format.hpp"

namespace shipscan::native {

/// Small values gather in a buffer. Large ones go straight to the payload, in pieces that are summed while they are
/// still in the cache. Nothing is zeroed first.
class Sink {
 public:
  Sink(std::vector<std::byte>& payload, std::uint64_t expected_size);

  void append(const void* bytes, std::size_t size) {
    if (size > kPiece - gathered_) return append_large(bytes, size);
    if (size > 0) std::memcpy(piece_->data() + gathered_, bytes, size);
    gathered_ += size;
  }

  template <typename T>
  void put(const T& value) {
    append(&value, sizeof value);
  }

  [[nodiscard]] std::uint64_t position() const { return payload_->size() + gathered_; }

  /// Overwrites a word that has been appended. The checksum then takes a pass of its own.
  void patch(std::uint64_t position, std::uint64_t word);

  /// Completes the header, and puts it in front.
  void finish(format::Header header);

 private:
  static constexpr std::size_t kPiece = std::size_t{64} << 10U;

  void append_large(const void* bytes, std::size_t size);
  void emit(const std::byte* bytes, std::size_t size);
  void flush();

  std::vector<std::byte>* payload_;
  std::unique_ptr<std::array<std::byte, kPiece>> piece_;
  std::size_t gathered_ = 0;
  abi::Checksum checksum_;
  bool patched_ = false;
};

}  // namespace shipscan::native
