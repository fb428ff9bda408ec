// Picks, from a size tree, the subtrees worth naming.
#pragma once

#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shipscan::core {

/// The nodes from the root down to one subtree.
using Lineage = std::vector<const SizeNode*>;

[[nodiscard]] std::vector<Contributor> largest(const SizeNode& root, std::size_t limit);

/// The innermost disjoint subtrees of at least `threshold` bytes, biggest first.
[[nodiscard]] std::vector<Lineage> heavy_subtrees(const SizeNode& root, std::uint64_t threshold);

[[nodiscard]] std::string path_of(const Lineage& lineage);

}  // namespace shipscan::core
