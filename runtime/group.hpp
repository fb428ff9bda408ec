// The ranks of one launch, as one of them sees them: its collectives, and how it hears that another has failed.
#pragma once

#include <shipscan/worker.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/calls.hpp"
#include "runtime/gpu.hpp"
#include "runtime/job.hpp"
#include "runtime/mpi.hpp"

namespace shipscan::runtime {

struct Failure {
  int rank;
  std::string cause;
};

/// Unwinds a task whose launch has failed. It is no std::exception, so that the task's handlers let it pass.
struct Interrupted {};

class Group {
 public:
  /// Every rank of `world` calls this together.
  Group(MPI_Comm world, int local_rank);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int local_rank() const { return local_rank_; }
  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }

  void take_gpu();

  /// These throw Interrupted if the launch fails first. With a `stream`, the data is on the GPU.
  void meet(const Call& call);
  void all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce, std::optional<Stream> stream);
  void broadcast(void* bytes, std::size_t size, int from, std::optional<Stream> stream);

  /// Gives rank 0 every rank's result, and the others nothing.
  [[nodiscard]] std::vector<Bytes> gather(Bytes result);

  /// The first that this rank has heard of, or has met itself. Only rank 0 hears of the others'.
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }
  void fail(std::string cause);

  /// Tells rank 0 of this rank's failure; or, on rank 0, tells the others to stop. Returns false if rank 0 has not
  /// answered in time, as when it is busy computing.
  [[nodiscard]] bool spread_failure();

 private:
  void wait(const std::function<bool()>& done);
  bool hears_of_failure();
  GpuGroup& gpus();

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int local_rank_;
  std::optional<int> gpu_;
  std::unique_ptr<GpuGroup> gpus_;
  std::unique_ptr<std::vector<Call>> calls_;
  std::optional<Failure> failure_;
  bool cancelled_ = false;
};

}  // namespace shipscan::runtime
