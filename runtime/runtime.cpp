// Decides what this process is: a driver that starts its own workers, one of those, or a rank of someone else's job.
#include <shipscan/runtime.hpp>

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "native/pack/globals.hpp"
#include "native/pack/pack.hpp"
#include "runtime/environment.hpp"
#include "runtime/gate.hpp"
#include "runtime/local/driver.hpp"
#include "runtime/local/gpu_probe.hpp"
#include "runtime/local/supervisor.hpp"
#include "runtime/receivers.hpp"
#include "runtime/world.hpp"

namespace shipscan {
namespace {

// Made by init(), and never destroyed: exit handlers use it.
struct Process {
  pid_t id = getpid();
  std::vector<std::string> arguments;
  detail::RootType entry{};
  std::optional<runtime::World> world;  // Under mpirun or srun.
  std::optional<native::Globals> globals;
  std::mutex launching;
  std::atomic<bool> in_task = false;
  std::atomic<bool> used_gpus = false;
  std::vector<std::shared_ptr<void>> lenders;  // What results' references and views lead to.
};

Process*& process() {
  static Process* current = nullptr;
  return current;
}

// Before main(), which may start MPI or threads.
[[gnu::constructor(101)]] void before_main() {
  runtime::list_gpus_if_started_to();
  runtime::remember_environment();
  runtime::split_if_started_as_local_worker();
}

void join_job(Process& self) {
  runtime::World& world = self.world.emplace(self.entry, nullptr);
  if (const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");  // NOLINT(concurrency-mt-unsafe)
      tasks != nullptr && !runtime::was_started_by_mpirun() && world.size() == 1 && std::string(tasks) != "1") {
    throw std::runtime_error("shipscan: srun started " + std::string(tasks) +
                             " tasks, but MPI cannot see the others; run it with --mpi=pmix");
  }
  on_exit(
      [](int status, void* /*nothing*/) {
        if (process()->id == getpid()) process()->world->leave(status);  // Not in a child that the program has forked.
      },
      nullptr);
  if (world.rank() == 0) return;
  world.serve();
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

std::vector<runtime::RankFacts> local_ranks(const LaunchOptions& options) {
  const runtime::GpuList seen = options.use_gpus ? runtime::probe_gpus() : runtime::GpuList();
  std::vector<runtime::RankFacts> ranks;
  for (int rank = 0; rank < (options.workers > 0 ? options.workers : std::max(seen.count, 1)); ++rank) {
    ranks.push_back(runtime::own_facts(0, seen, rank % std::max(seen.count, 1)));
  }
  return ranks;
}

}  // namespace

void detail::init(int argc, const char* const* argv, const RootType& entry) {
  if (process() != nullptr) return;
  Process& self = *(process() = new Process);
  self.arguments.assign(argv, argv + argc);
  self.entry = entry;
  runtime::become_local_worker_if_started_as_one(entry);
  if (runtime::has_launcher()) join_job(self);
  self.globals.emplace();
}

std::vector<detail::Bytes> detail::launch(const LaunchOptions& options, const volatile void* task, Anchor type,
                                          decltype(Entry::run) run) {
  if (process() == nullptr) {
    throw std::logic_error("shipscan: call shipscan::init(argc, argv) at the start of main(), before shipscan::launch");
  }
  if (process()->in_task) throw std::logic_error("shipscan: a task cannot launch another");
  if (options.workers < 0) throw std::invalid_argument("shipscan: the number of workers is negative");
  if (!(options.timeout.count() >= 0)) throw std::invalid_argument("shipscan: the timeout is negative or no number");
  Process& self = *process();
  const std::scoped_lock turn(self.launching);

  const std::vector<runtime::RankFacts> ranks =
      self.world ? self.world->describe(options.use_gpus) : local_ranks(options);
  runtime::Cleared cleared = runtime::pass_gate(task, type, options.inspect, ranks, *self.globals);
  if (options.use_gpus) std::cerr << "shipscan: " + runtime::describe_devices(ranks) + "\n";
  Entry entry{run, options.inspect, options.timeout.count()};
  entry.for_result.name = "result";
  Bytes packed_entry;
  detail::pack(static_cast<const void*>(&entry), self.entry.type, {}, packed_entry);
  self.used_gpus = cleared.on_gpus;
  if (!self.world) {
    return runtime::run_locally(self.arguments, static_cast<int>(ranks.size()), packed_entry, std::move(cleared.task),
                                cleared.on_gpus);
  }
  // Rank 0 is a worker too. What its task does to globals, the others' do to theirs.
  const auto changed_before = self.globals->changed();
  std::vector<Bytes> results = self.world->run({packed_entry, cleared.task, cleared.on_gpus});
  self.globals->accept_all_but(changed_before);
  return results;
}

std::shared_ptr<void> detail::unpack_task(std::span<const std::byte> bytes, const RootType& type,
                                          const Worker& worker) {
  const std::shared_ptr<void> task = native::unpack(bytes, type, worker.device()).root;
  process()->in_task = true;
  return {task.get(), [task](void* /*task*/) { process()->in_task = false; }};
}

std::shared_ptr<void> detail::unpack_result(std::span<const std::byte> bytes, const RootType& type) {
  Process& self = *process();
  const int gpu = self.world ? self.world->gpu() : 0;
  native::Delivery result = native::unpack(bytes, type, self.used_gpus ? std::optional(gpu) : std::nullopt);
  // The result is moved out to the caller, and nothing says for how long that will use what it refers to.
  const std::scoped_lock turn(self.launching);
  if (result.lends) self.lenders.push_back(result.root);
  return std::move(result.root);
}

}  // namespace shipscan
