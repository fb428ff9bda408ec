// A driver learns of the GPUs from a new copy of its program. If it asked CUDA itself, no child that it forks later
// could use CUDA; and a forked child cannot ask if the program already has.
#pragma once

#include "runtime/gpu_list.hpp"

namespace shipscan::runtime {

[[nodiscard]] GpuList probe_gpus();

/// Call it before main(). Returns only if this process is no such copy.
void list_gpus_if_started_to();

}  // namespace shipscan::runtime
