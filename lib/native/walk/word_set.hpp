// A set of addresses that are multiples of a word. It gives them back in the order of memory, in which reading what
// lies there costs a fraction of reading it at random.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>

#include "core/address_table.hpp"
#include "native/abi/memory.hpp"

namespace shipscan::native {

class WordSet {
 public:
  explicit WordSet(std::span<const abi::Address> addresses) {
    for (const abi::Address address : addresses) {
      const abi::Address first = address / kArea * kArea;
      const std::unique_ptr<Bits>* area = areas_.find(first);
      if (area == nullptr) area = &areas_.add(first, std::make_unique<Bits>());
      const abi::Address word = address % kArea / abi::kWord;
      (**area)[word / kBits] |= std::uint64_t{1} << (word % kBits);
    }
  }

  /// Calls `visit` for each address until it returns false. The order is the same at every call, and ascends within
  /// each area.
  template <typename Visit>
  bool all_of(Visit visit) const {
    for (const auto& [first, area] : areas_.entries()) {
      abi::Address base = first;
      for (std::uint64_t bits : *area) {
        for (; bits != 0; bits &= bits - 1) {
          if (!visit(base + (static_cast<abi::Address>(std::countr_zero(bits)) * abi::kWord))) return false;
        }
        base += kBits * abi::kWord;
      }
    }
    return true;
  }

 private:
  static constexpr abi::Address kArea = abi::Address{1} << 20U;
  static constexpr abi::Address kBits = 64;
  using Bits = std::array<std::uint64_t, kArea / abi::kWord / kBits>;

  core::AddressTable<std::unique_ptr<Bits>> areas_;
};

}  // namespace shipscan::native
