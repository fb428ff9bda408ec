// MPI's handles, in the three forms that they take: Open MPI's pointers, MPICH's integers and the standard ABI's.
#pragma once

#include <vector>

#include "native/plan/handle_table.hpp"

namespace shipscan::native {

[[nodiscard]] std::vector<HandleRow> mpi_handle_rows();

}  // namespace shipscan::native
