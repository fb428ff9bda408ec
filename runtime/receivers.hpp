// What can go wrong with a payload on the ranks that it is bound for.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/labels.hpp"
#include "native/plan/adapter.hpp"
#include "runtime/job.hpp"

namespace shipscan::runtime {

/// Throws WorkerFailed for the first rank whose executable differs from rank 0's.
void check_builds(std::span<const RankFacts> ranks);

/// Throws WorkerFailed for the first rank on which CUDA fails.
void check_cuda(std::span<const RankFacts> ranks);

/// What a launch that asked for GPUs runs on: "2 workers on the CPU, since ...".
[[nodiscard]] std::string describe_devices(std::span<const RankFacts> ranks);

/// The launch uses GPUs only if every rank has one.
[[nodiscard]] native::Receiver receiver_of(std::span<const RankFacts> ranks);

/// Nodes with fewer GPUs than ranks, and those whose memory cannot hold their copies of the payload.
[[nodiscard]] std::vector<core::Problem> node_problems(std::span<const RankFacts> ranks, std::uint64_t payload);

}  // namespace shipscan::runtime
