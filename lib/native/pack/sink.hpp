// Appends to a payload and keeps its checksum.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "native/abi/checksum.hpp"
#include "native/abi/memory.hpp"
#include "native/pack/format.hpp"

namespace shipscan::native {

/// It writes straight into the payload, a window at a time, and sums each while it is still in the cache. Bytes that
/// the payload already has are overwritten, so a buffer that is used again is never zeroed.
class Sink {
 public:
  Sink(std::vector<std::byte>& payload, std::uint64_t expected_size);

  [[gnu::always_inline]] void append(const void* bytes, std::size_t size) {
    if (size > room().size()) return append_across_windows(bytes, size);
    std::byte* to = next_;
    next_ += size;
    abi::copy(to, bytes, size);
  }

  template <typename T>
  [[gnu::always_inline]] void put(const T& value) {
    append(&value, sizeof value);
  }

  /// For a loop that keeps its position in a register: the room that is left in the window, and how far it got.
  [[nodiscard]] std::span<std::byte> room() const { return {next_, end_}; }
  void advance_to(std::byte* next) { next_ = next; }

  [[nodiscard]] std::uint64_t position() const { return static_cast<std::uint64_t>(next_ - payload_->data()); }

  /// Overwrites a word that has been appended. The checksum then takes a pass of its own.
  void patch(std::uint64_t position, std::uint64_t word);

  /// Completes the header, and puts it in front.
  void finish(format::Header header);

 private:
  void append_across_windows(const void* bytes, std::size_t size);
  void open_window(std::uint64_t position);

  std::vector<std::byte>* payload_;
  std::byte* begin_ = nullptr;  // Of the window. All before it has been summed.
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  abi::Checksum checksum_;
  bool patched_ = false;
};

}  // namespace shipscan::native
