// What a receiver must do for one of nvcc's `__host__ __device__` wrappers in place of its constructor, which never
// runs there: set the static pointers that the wrapper calls through, and fill in the kernel's copy of the captures.
#pragma once

#include <compare>
#include <cstddef>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

struct WrapperLayout {
  struct Bytes {
    std::size_t offset;
    std::size_t size;
    auto operator<=>(const Bytes&) const = default;
  };

  /// One of the kernel's captures whose pointers and handles are not shipped, but copied from the host's closure.
  struct Mirror {
    std::size_t offset;                   ///< In the wrapper.
    std::vector<Bytes> parts;             ///< In the capture.
    std::vector<std::size_t> candidates;  ///< The offsets of the closure's members that have the capture's type.
    auto operator<=>(const Mirror&) const = default;
  };

  std::vector<abi::Address> dispatch_pointers{};
  std::size_t closure_offset = 0;  ///< Of the pointer to the closure.
  std::vector<Mirror> mirrors{};
  auto operator<=>(const WrapperLayout&) const = default;
};

/// The plan of a field of no size at the wrapper's start, which does that. It lives as long as the process.
/// The caller holds the planner's lock.
[[nodiscard]] const Plan& wrapper_codec(const WrapperLayout& layout);

}  // namespace shipscan::native
