// When a view of a larger buffer deserves a warning, in any language.
#pragma once

#include <cstdint>

namespace shipscan::core {

inline constexpr std::uint64_t kSmallestWaste = 256'000;

[[nodiscard]] constexpr bool is_oversized(std::uint64_t storage, std::uint64_t used) {
  return used <= storage / 2 && storage - used >= kSmallestWaste;
}

}  // namespace shipscan::core
