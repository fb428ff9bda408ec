// The mean over the ranks of floats or doubles in host memory, without blocking. Each rank gets one block from all the
// others, averages it in one pass, and hands it back. That takes half the time of Open MPI's MPI_Iallreduce, which has
// one rank of each pair do all the adding, and leaves the division for a pass of its own.
#pragma once

#include <shipscan/worker.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/mpi.hpp"

namespace shipscan::runtime {

/// All ranks start each of the two halves of their means in the same order. The halves use different communicators,
/// since how they interleave differs between ranks. It must not be destroyed while a half is under way.
class HostMean {
 public:
  HostMean(std::shared_ptr<void> values, int count, detail::Number number)
      : values_(std::move(values)), count_(count), number_(number) {}

  void start_collecting(MPI_Comm ranks);
  void start_handing_back(MPI_Comm ranks);

  /// Whether the half that was started last has finished.
  [[nodiscard]] bool is_done() { return is_complete(request_); }

 private:
  template <typename T>
  void average_own_block();

  std::shared_ptr<void> values_;
  int count_;
  detail::Number number_;
  std::size_t rank_ = 0;
  std::vector<int> blocks_, offsets_, sent_, received_, received_at_;  // By rank, in elements.
  std::unique_ptr<std::byte[]> others_;                                // NOLINT(modernize-avoid-c-arrays)
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace shipscan::runtime
