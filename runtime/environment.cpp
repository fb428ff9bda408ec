#include "runtime/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "runtime/mpi.hpp"

namespace shipscan::runtime {
namespace {

std::vector<std::string> present_environment() {
  std::vector<std::string> entries;
  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

const std::vector<std::string>& first_environment() {
  static const auto* const entries = new std::vector(present_environment());
  return *entries;
}

// Zero if it is set to something else.
std::optional<std::int64_t> number_at_start(const std::string& name) {
  for (const std::string& entry : first_environment()) {
    if (!entry.starts_with(name + "=")) continue;
    std::int64_t number = 0;
    std::from_chars(entry.data() + name.size() + 1, entry.data() + entry.size(), number);
    return number;
  }
  return std::nullopt;
}

bool was_set(const std::string& name) { return number_at_start(name).has_value(); }

bool has_rank_variable() { return was_set("PMIX_RANK") || was_set("PMI_RANK") || was_set("PMI_ID"); }

// A command that is typed there inherits the variables of a task, but no other task runs it. salloc's shell is a step
// with a number of its own. That of `srun --pty` is an ordinary task, and is known by its job control: a program that
// srun starts, through a script too, stays in the task's process group.
bool is_in_a_slurm_shell() {
  constexpr std::int64_t kInteractiveStep = 0xfffffffa;
  if (number_at_start("SLURM_STEP_ID") == kInteractiveStep) return true;
  const std::optional<std::int64_t> task = number_at_start("SLURM_TASK_PID");
  return was_set("SLURM_PTY_PORT") && (!task || getpgid(static_cast<pid_t>(*task)) != getpgrp());
}

bool starts_with_any(std::string_view entry, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [entry](std::string_view prefix) { return entry.starts_with(prefix); });
}

}  // namespace

void remember_environment() { first_environment(); }

bool was_started_by_mpirun() { return was_set("OMPI_COMM_WORLD_SIZE") || was_set("MPI_LOCALRANKID"); }

// A Slurm batch script has a job's variables too, but only srun gives it a step with a task count.
bool has_launcher() {
  if (was_started_by_mpirun()) return true;
  if (is_in_a_slurm_shell()) return false;
  return has_rank_variable() || number_at_start("SLURM_STEP_NUM_TASKS") > 1;
}

std::vector<std::string> environment_for_a_new_job() {
  int has_used_mpi = 0;
  MPI_Initialized(&has_used_mpi);
  std::vector<std::string> entries = present_environment();
  const bool in_a_task = has_rank_variable();
  std::erase_if(entries, [&](const std::string& entry) {
    const bool of_the_task = in_a_task && starts_with_any(entry, {"PMI_", "PMIX_"}) && !entry.starts_with("PMIX_MCA_");
    const bool of_mpi_init = has_used_mpi != 0 && starts_with_any(entry, {"OMPI_", "ORTE_", "PRTE_", "PMIX_"}) &&
                             std::ranges::count(first_environment(), entry) == 0;
    return of_the_task || of_mpi_init;
  });
  return entries;
}

}  // namespace shipscan::runtime
