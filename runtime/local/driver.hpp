// Runs one job on workers that this process starts, and outlives any of their failures.
#pragma once

#include <string>
#include <vector>

#include "runtime/job.hpp"

namespace shipscan::runtime {

/// Gives the packed results by rank, or throws WorkerFailed. Either way, no worker is left.
[[nodiscard]] std::vector<Bytes> run_locally(const std::vector<std::string>& arguments, int workers, const Bytes& entry,
                                             Bytes task, bool on_gpus);

}  // namespace shipscan::runtime
