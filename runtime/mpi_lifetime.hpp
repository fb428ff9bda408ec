// MPI can be initialised and finalised only once, and the program may do either by itself.
#pragma once

#include <functional>

namespace shipscan::runtime {

/// Initialises MPI, unless the program has. Whoever finalises it, `before_end` is called first, while it still works.
void start_mpi(std::function<void()> before_end);

/// Finalises MPI, unless the program has.
void end_mpi();

[[nodiscard]] bool has_mpi_ended();

}  // namespace shipscan::runtime
