// Everything that unpack() has built and nothing else owns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/plan/planner.hpp"
#include "native/walk/regions.hpp"

namespace shipscan::native {

/// A region on the receiver.
struct AllocatedRegion {
  abi::Address memory;  ///< What was allocated.
  std::size_t alignment;
  abi::Range range;
  const Plan* plan;
  Region::Made made;
  bool adopted;  ///< A deleter or a destructor of the user's may free it, so the UnpackedGraph does not.

  [[nodiscard]] std::uint64_t count() const;
};

[[nodiscard]] AllocatedRegion allocate_region(const Plan* plan, std::uint64_t size, Region::Made made,
                                              std::size_t placement);

/// The regions' memory. It outlives their objects for as long as a tensor's data lies in it.
struct Arena {
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  std::vector<AllocatedRegion> regions;
};

struct UnpackedGraph {
  UnpackedGraph() = default;
  UnpackedGraph(const UnpackedGraph&) = delete;
  UnpackedGraph& operator=(const UnpackedGraph&) = delete;
  ~UnpackedGraph();

  std::shared_ptr<Planner> planner;
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();
  std::vector<abi::Address> held_blocks;  ///< Shared objects that only weak pointers were shipped to.
  abi::Address root = 0;
  void (*destroy_root)(void*) = nullptr;             ///< Null if the root is a part of something else.
  std::vector<const AllocatedRegion*> to_tear_down;  ///< Each after those that it leads to.
  bool lends = false;     ///< Whether a copy of the root could still point into the UnpackedGraph.
  bool complete = false;  ///< Half-built objects cannot be destroyed, and are leaked.
};

}  // namespace shipscan::native
