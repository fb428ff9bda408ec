// A process that a driver's mpirun has started splits in two. The child is the worker. The parent tells the driver how
// that ends, which mpirun would not, and kills it when the driver is done or gone.
#pragma once

#include <shipscan/runtime.hpp>

namespace shipscan::runtime {

/// Call it before main(): a child could not use the MPI that main() may start. Only the worker returns.
void split_if_started_as_local_worker();

/// Returns only if this process is no such worker.
void become_local_worker_if_started_as_one(const detail::RootType& entry);

}  // namespace shipscan::runtime
