// The ranks of one launch, as one of them sees them, and their collectives.
#pragma once

#include <shipscan/worker.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/calls.hpp"
#include "runtime/gpu.hpp"
#include "runtime/job.hpp"
#include "runtime/mpi.hpp"
#include "runtime/watch.hpp"

namespace shipscan::runtime {

class Group {
 public:
  /// Every rank of `world` calls this together.
  Group(MPI_Comm world, int local_rank, Witness witness);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int local_rank() const { return local_rank_; }
  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }
  [[nodiscard]] Watch& watch() { return watch_; }

  void take_gpu(int gpu);

  /// These throw Interrupted if the launch fails first. With a `stream`, the data is on the GPU.
  void meet(const Call& call);
  void all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce, std::optional<Stream> stream);
  void broadcast(void* bytes, std::size_t size, int from, std::optional<Stream> stream);

  /// Joins every rank's bytes, whose sizes may differ. `call` says what their items are.
  [[nodiscard]] Bytes all_gather(std::span<const std::byte> own, const Call& call);

  /// Gives rank 0 every rank's result, and the others nothing.
  [[nodiscard]] std::vector<Bytes> gather(Bytes result);

  /// Runs a part of a collective. The ranks are out of step if it throws, so that fails the launch even if the task
  /// catches the exception.
  void or_fail(const std::function<void()>& part);

  /// For a launch that has failed. It tells the others first, since NCCL's abort waits for theirs.
  void give_up();

 private:
  friend class Means;

  void wait(const Call& call, const std::function<bool()>& done);
  GpuGroup& gpus(const Call& call);
  void on_gpus(const Call& call, const std::function<void(GpuGroup&)>& start);
  void release_gpus(std::chrono::seconds patience);

  MPI_Comm ranks_ = MPI_COMM_NULL;
  MPI_Comm ranks_again_ = MPI_COMM_NULL;  // For collectives that are not in order with the others.
  Watch watch_;
  int rank_ = 0;
  int size_ = 0;
  int local_rank_;
  std::optional<int> gpu_;
  std::unique_ptr<GpuGroup> gpus_;
  std::unique_ptr<std::vector<Call>> calls_;
  bool has_open_means_ = false;
};

}  // namespace shipscan::runtime
