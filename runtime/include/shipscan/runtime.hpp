// Checks a closure, ships it, and runs it on data-parallel workers. Link shipscan::runtime.
#pragma once

#include <shipscan/shipscan.hpp>
#include <shipscan/worker.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace shipscan {

// NOLINTBEGIN(readability-redundant-member-init): see Options
struct LaunchOptions {
  /// How many local workers to start. 0: one for each GPU, or else one. Under mpirun or srun it is not used.
  int workers = 0;

  /// Whether each worker takes a GPU, if every node has any. Unless this is false, the launch says on standard error
  /// what it runs on.
  bool use_gpus = true;

  /// For the inspection of the task, and of each result.
  Options inspect{};

  /// How long a worker waits in a collective before the launch fails, naming those that are missing. Zero: for ever.
  std::chrono::duration<double> timeout{};
};
// NOLINTEND(readability-redundant-member-init)

/// A worker threw, exited, crashed or was killed. what() names the rank and the cause.
class WorkerFailed : public std::runtime_error {
 public:
  WorkerFailed(int rank, const std::string& cause)
      : std::runtime_error("shipscan: worker " + std::to_string(rank) + " " + cause), rank_(rank) {}

  [[nodiscard]] int rank() const { return rank_; }

 private:
  int rank_;
};

namespace detail {

using Bytes = std::vector<std::byte>;

struct Entry {
  /// Unpacks a task, runs it, and gives its result packed.
  Bytes (*run)(std::span<const std::byte> task, Worker& worker, const Options& for_result);
  Options for_result;
  double timeout_seconds;
};

/// The entry is packed too, and only the user's debug info describes it.
inline RootType entry_type() { return {anchor_of<Entry>(), layout_of<Entry>().destroy, false}; }

void init(int argc, const char* const* argv, const RootType& entry);
std::vector<Bytes> launch(const LaunchOptions& options, const volatile void* task, Anchor type,
                          decltype(Entry::run) run);
std::shared_ptr<void> unpack_task(std::span<const std::byte> bytes, const RootType& type, const Worker& worker);
std::shared_ptr<void> unpack_result(std::span<const std::byte> bytes, const RootType& type);

template <typename Task>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<Task&, Worker&>>;

template <typename Task>
Bytes run_task(std::span<const std::byte> bytes, Worker& worker, [[maybe_unused]] const Options& for_result) {
  const Unpacked<Task> task(unpack_task(bytes, root_type<Task>(), worker));
  if constexpr (std::is_void_v<ResultOf<Task>>) {
    std::invoke(*task, worker);
    return {};
  } else {
    return shipscan::pack(std::invoke(*task, worker), for_result);
  }
}

}  // namespace detail

/// Call it at the start of main(), after any declarations and before starting a thread. Workers run main() up to here
/// too, and never return from it. Under mpirun or srun, only rank 0 returns. A program may call MPI_Init before
/// or after this, and MPI_Finalize after its last launch.
inline void init(int argc, const char* const* argv) { detail::init(argc, argv, detail::entry_type()); }

/// Calls a copy of `task` on every worker, and gives their results by rank; or nothing, if it returns void.
///
/// Throws NotShippable, before any worker starts, if the task cannot travel or the workers cannot take it. Warnings are
/// printed on standard error, each once. Throws WorkerFailed if a worker fails, and std::runtime_error if none can be
/// started.
template <typename Task>
  requires std::invocable<Task&, Worker&>
auto launch(const LaunchOptions& options, const Task& task) {
  if constexpr (std::is_function_v<Task>) {
    return shipscan::launch(options, &task);
  } else {
    using Result = detail::ResultOf<Task>;
    std::vector<detail::Bytes> packed = detail::launch(options, static_cast<const volatile void*>(std::addressof(task)),
                                                       detail::root_anchor<Task>(), &detail::run_task<Task>);
    if constexpr (!std::is_void_v<Result>) {
      std::vector<Result> results;
      results.reserve(packed.size());
      for (detail::Bytes& bytes : packed) {
        results.push_back(std::move(*Unpacked<Result>(detail::unpack_result(bytes, detail::root_type<Result>()))));
        bytes = detail::Bytes();
      }
      return results;
    }
  }
}

}  // namespace shipscan
