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
  /// Hears of this rank's failure first, and need not return.
  using Witness = std::function<void(const Failure&)>;

  /// Initialises MPI, unless the program has.
  World(const detail::RootType& entry, Witness witness);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() = default;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // For rank 0.
  [[nodiscard]] std::vector<RankFacts> describe(bool ask_for_gpus);
  [[nodiscard]] std::vector<Bytes> run(const Job& job);  ///< Throws WorkerFailed.
  void stop();                                           ///< Finalises MPI.

  /// For the others. Returns once rank 0 has called stop().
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

  bool exchange(Order& order, std::chrono::nanoseconds patience = std::chrono::nanoseconds::max());
  void give(Order& order);
  std::vector<RankFacts> gather_facts(bool ask_for_gpus);
  std::vector<Bytes> work(const Order& order, const Job* job);
  void wind_up(Group& group);
  static void finalize();

  detail::RootType entry_;
  Witness witness_;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int local_rank_ = 0;
  int node_ = 0;
  Group* group_ = nullptr;  // While a task runs.
  bool has_failed_ = false;
};

}  // namespace shipscan::runtime
