// One bit for each byte of a chunk of the address space.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "native/abi/memory.hpp"

namespace shipscan::native {

/// Every range that it is given must lie within its chunk, and not be empty.
class Bitmap {
 public:
  static constexpr abi::Address kChunk = 32'768;

  [[nodiscard]] bool touches(abi::Range range) const {
    std::uint64_t found = 0;
    for_each_word(range, [&](std::size_t word, std::uint64_t mask) { found |= words_[word] & mask; });
    return found != 0;
  }

  void add(abi::Range range) {
    for_each_word(range, [this](std::size_t word, std::uint64_t mask) { words_[word] |= mask; });
  }

  /// Adds the range, unless it touches what is there.
  [[nodiscard]] bool take(abi::Range range) {
    if (touches(range)) return false;
    add(range);
    return true;
  }

  void remove(abi::Range range) {
    for_each_word(range, [this](std::size_t word, std::uint64_t mask) { words_[word] &= ~mask; });
  }

  void prefetch(abi::Address address) const { abi::prefetch(abi::address_of(&words_[address % kChunk / kBits])); }

  /// Appends the parts of `range` whose bits are set.
  void collect(abi::Range range, std::vector<abi::Range>& parts) const {
    for_each_word(range, [&](std::size_t word, std::uint64_t mask) {
      const abi::Address base = (range.begin / kChunk * kChunk) + (word * kBits);
      for (std::uint64_t bits = words_[word] & mask; bits != 0;) {
        const auto skipped = static_cast<abi::Address>(std::countr_zero(bits));
        const auto length = static_cast<abi::Address>(std::countr_one(bits >> skipped));
        parts.push_back({base + skipped, base + skipped + length});
        bits &= ~(low_bits(length) << skipped);
      }
    });
  }

 private:
  static constexpr abi::Address kBits = 64;

  static std::uint64_t low_bits(abi::Address count) { return UINT64_MAX >> (kBits - count); }

  template <typename Visit>
  [[gnu::always_inline]] static void for_each_word(abi::Range range, Visit visit) {
    const abi::Address shift = range.begin % kBits;
    std::size_t word = range.begin % kChunk / kBits;
    if (range.size() <= kBits) {  // Always two words: whether it straddles them is a branch that cannot be predicted.
      const std::uint64_t bits = low_bits(range.size());
      visit(word, bits << shift);
      visit(word + 1, (bits >> 1U) >> (kBits - 1 - shift));
      return;
    }
    visit(word++, UINT64_MAX << shift);
    for (abi::Address left = range.size() - (kBits - shift); left > 0; left -= std::min(left, kBits)) {
      visit(word++, low_bits(std::min(left, kBits)));
    }
  }

  std::array<std::uint64_t, (kChunk / kBits) + 1> words_{};
};

}  // namespace shipscan::native
