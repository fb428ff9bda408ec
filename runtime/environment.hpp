// What the environment says about who started this process.
#pragma once

#include <string>
#include <vector>

namespace shipscan::runtime {

/// Call it before main(). A program's own MPI_Init can add the variables that a launcher would.
void remember_environment();

/// Whether this process is one rank of a job that mpirun or srun has started.
[[nodiscard]] bool has_launcher();
[[nodiscard]] bool was_started_by_mpirun();

/// The present environment, less what would make MPI take a new job for a part of this one.
[[nodiscard]] std::vector<std::string> environment_for_a_new_job();

}  // namespace shipscan::runtime
