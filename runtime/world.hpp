// This process as one rank of an MPI job. Rank 0 gives the orders, and the others wait for them.
#pragma once

#include <shipscan/runtime.hpp>

#include <cstdint>
#include <functional>
#include <vector>

#include "runtime/group.hpp"
#include "runtime/job.hpp"
#include "runtime/mpi.hpp"

namespace shipscan::runtime {

class World {
 public:
  /// Initialises MPI, unless the program has. The witness may be empty.
  World(const detail::RootType& entry, Witness witness);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() = default;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int gpu() const { return gpu_; }  ///< The one that it took last.

  // For rank 0.
  [[nodiscard]] std::vector<RankFacts> describe(bool ask_for_gpus);
  [[nodiscard]] std::vector<Bytes> run(const Job& job);  ///< Throws WorkerFailed.

  /// For the others. Returns once rank 0 finalises MPI, and this rank has too.
  void serve();

  /// For a process that has called exit(). In the middle of a task, that is a failure.
  void leave(int status);

 private:
  struct Order {
    enum class Kind : std::uint8_t { describe, run, stop };
    Kind kind = Kind::stop;
    bool gpus = false;
    std::uint64_t entry_size = 0;
    std::uint64_t task_size = 0;
  };

  bool exchange(Order& order, std::chrono::duration<double> patience = kForever);
  void give(Order& order);
  GpuList choose_gpu();
  std::vector<RankFacts> gather_facts(bool ask_for_gpus);
  std::vector<Bytes> work(const Order& order, const Job* job);
  void wind_up(Group& group);
  void before_finalize();

  detail::RootType entry_;
  Witness witness_;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  MPI_Comm node_ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int local_rank_ = 0;
  int node_ = 0;
  int gpu_ = 0;
  Group* group_ = nullptr;  // While a task runs.
  bool has_failed_ = false;
};

}  // namespace shipscan::runtime
