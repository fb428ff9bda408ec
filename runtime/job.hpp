// What a launch sends to its workers, and what it must know of them first.
#pragma once

#include <shipscan/runtime.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/gpu_list.hpp"

namespace shipscan::runtime {

using detail::Bytes;

struct Job {
  std::span<const std::byte> entry;
  std::span<const std::byte> task;
  bool on_gpus = false;
};

/// What one rank has. It is sent as it is, also between different builds: only add to its end.
struct RankFacts {
  std::uint64_t build = 0;
  std::uint64_t memory_limit = 0;  ///< Of its node or container.
  std::int32_t node = 0;           ///< The lowest rank on that node.
  std::int32_t gpus = 0;           ///< How many it sees; -1 if CUDA fails.
  Uuid gpu{};                      ///< The one that it would take.
  std::array<char, 64> host{};
  Note gpu_note{};  ///< The model of that GPU, or why there is none.
};

/// Those of this process, if it were on this node and took this GPU.
[[nodiscard]] RankFacts own_facts(int node, const GpuList& seen, int gpu);

}  // namespace shipscan::runtime
