// A set of addresses. Small ranges go into a bitmap for each page, so ten million nodes cost an eighth of their own
// size; large ones stay ranges, so a buffer costs the same whatever its size.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "native/abi/memory.hpp"

namespace shipscan::native {

/// Sorted and disjoint.
using Ranges = std::vector<abi::Range>;

/// Sorts the ranges and joins those that touch.
void normalise(Ranges& ranges);

/// How many bytes of `range` lie within `ranges`.
[[nodiscard]] std::uint64_t bytes_within(const Ranges& ranges, abi::Range range);

/// How many bytes from `at` on lie within `ranges` without a gap.
[[nodiscard]] std::uint64_t bytes_from(const Ranges& ranges, abi::Address at);

class Coverage {
 public:
  void add(abi::Range range);

  /// Appends the parts of `range` that are in the set, in no particular order.
  void collect(abi::Range range, std::vector<abi::Range>& parts) const;

 private:
  static constexpr abi::Address kPage = 4096;
  static constexpr abi::Address kBits = 64;
  using Bitmap = std::array<std::uint64_t, kPage / kBits>;

  static void collect_bits(const Bitmap& bitmap, abi::Range range, std::vector<abi::Range>& parts);
  [[nodiscard]] Bitmap* find_page(abi::Address page) const;

  mutable std::map<abi::Address, Bitmap> pages_;
  std::map<abi::Address, abi::Address> large_;  // From the end of each range to its start. They are disjoint.

  // Objects that are met in turn usually lie side by side.
  mutable abi::Address latest_page_ = UINTPTR_MAX;
  mutable Bitmap* latest_ = nullptr;
};

}  // namespace shipscan::native
