// What a library says of one of its containers. The walker, pack() and unpack() all ask in this way.
#pragma once

#include <shipscan/detail/collection.hpp>

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "host/memory_probe.hpp"
#include "native/abi/libstdcxx.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// Equal for the collections that hold one buffer between them.
using SharedBuffer = std::tuple<const detail::Collection*, abi::Address, std::uint64_t>;

struct CollectionContents {
  std::vector<abi::Block> blocks;  ///< None is empty.
  std::vector<std::byte> settings;
  std::uint64_t count = 0;
  bool in_place = false;  ///< The elements lie side by side in the container object itself.
  bool damaged = false;

  [[nodiscard]] SharedBuffer buffer(const detail::Collection& access) const {
    return {&access, blocks.front().elements, count};
  }
};

/// The blocks are yet to be probed. Throws what the library's support does for a value that it cannot rebuild.
[[nodiscard]] CollectionContents contents_of(const detail::Collection& access, abi::Address at,
                                             host::MemoryProbe& memory);

/// An element of a set is its key. That of a map starts with it.
struct KeyAndMapped {
  const Plan* key;
  const Field* mapped;  ///< Null if there is none, or if the whole element is plain.
};

[[nodiscard]] KeyAndMapped key_and_mapped(const Plan& element, const detail::Collection& access);

}  // namespace shipscan::native
