// All use of CUDA and NCCL. gpu.cpp implements it, or no_gpu.cpp in a build without them.
#pragma once

#include <shipscan/worker.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace shipscan::runtime {

/// 0 where there is no driver. It creates no context.
[[nodiscard]] int gpu_count();
[[nodiscard]] std::array<char, 16> gpu_uuid(int gpu);

/// A scheduler may show each rank all of the node's GPUs, or only its own.
[[nodiscard]] inline int gpu_for(int local_rank) { return local_rank % gpu_count(); }

void make_current(int gpu);
[[nodiscard]] bool is_gpu_memory(const void* address);

/// A cudaStream_t. Null is the default stream.
using Stream = void*;

/// An NCCL communicator. Its calls throw std::runtime_error, having aborted it, if NCCL or the stream reports an error.
class GpuGroup {
 public:
  using Share = std::function<void(std::span<std::byte>)>;  ///< Broadcasts from rank 0.
  using Wait = std::function<void(const std::function<bool()>& done)>;

  GpuGroup() = default;
  GpuGroup(const GpuGroup&) = delete;
  GpuGroup& operator=(const GpuGroup&) = delete;
  virtual ~GpuGroup() = default;

  /// Every rank calls this together, with its own GPU current.
  [[nodiscard]] static std::unique_ptr<GpuGroup> join(int rank, int size, const Share& share, Wait wait);

  virtual void all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce, Stream stream) = 0;
  virtual void broadcast(void* bytes, std::size_t size, int from, Stream stream) = 0;
};

}  // namespace shipscan::runtime
