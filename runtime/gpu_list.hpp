// The GPUs that a process sees, and which of them each rank of a node takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace shipscan::runtime {

using Uuid = std::array<char, 16>;

/// Text in a message of a fixed size.
using Note = std::array<char, 192>;
[[nodiscard]] Note note_of(std::string_view text);

/// It is sent between processes as it is.
struct GpuList {
  struct Gpu {
    Uuid uuid;
    Note model;
  };

  std::array<Gpu, 64> gpus{};  ///< By the numbers that CUDA gives them in that process.
  std::int32_t count = 0;
  bool broken = false;  ///< There may be GPUs, but CUDA fails.
  Note why_none{};
};

/// For each rank of a node, the number of the GPU that it takes among those that it sees. A scheduler may show each
/// rank any part of the node's GPUs, under any numbers. Ranks share one only if no choice gives each its own.
[[nodiscard]] std::vector<int> choose_gpus(std::span<const GpuList> ranks);

}  // namespace shipscan::runtime
