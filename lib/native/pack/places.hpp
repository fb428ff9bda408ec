// Both sides list the receiver's allocations in the same order, which gives every byte in them one number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "native/abi/memory.hpp"

namespace shipscan::native {

struct Allocation {
  abi::Range range;
  std::uint64_t place;  ///< Of its first byte. The one just past its end is its own too.
};

class Places {
 public:
  Allocation next(abi::Range range) {
    const Allocation allocation{range, next_};
    next_ += range.size() + 1;
    return allocation;
  }

 private:
  std::uint64_t next_ = 0;
};

/// Of allocations that are sorted by address, the last that starts at or before `address`, if that lies within it or at
/// its end.
[[nodiscard]] inline const Allocation* allocation_at(const std::vector<Allocation>& sorted, abi::Address address) {
  const auto after =
      std::ranges::upper_bound(sorted, address, {}, [](const Allocation& each) { return each.range.begin; });
  return after != sorted.begin() && address <= std::prev(after)->range.end ? &*std::prev(after) : nullptr;
}

}  // namespace shipscan::native
