// A large hash table is one list through scattered nodes, so following it waits for memory at every step. Its buckets
// point into the middle of that list, which lets many stretches be followed at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "host/memory_probe.hpp"
#include "native/abi/libstdcxx.hpp"
#include "native/abi/memory.hpp"

namespace shipscan::abi {

/// A smaller table stays in the cache.
inline constexpr std::uint64_t kNodesWorthOrdering = 32'768;

/// The nodes in the order of the list. Their links are readable, and their elements yet to be probed. Empty if the
/// table is damaged.
[[nodiscard]] std::vector<Address> node_order(const ContainerLayout& layout, Address container,
                                              host::MemoryProbe& memory);

/// Whether the node at `index` in such an order still leads to the next one, or else ends the list.
[[nodiscard]] inline bool link_holds(std::span<const Address> nodes, std::size_t index) {
  return load_word(nodes[index]) == (index + 1 < nodes.size() ? nodes[index + 1] : 0);
}

}  // namespace shipscan::abi
