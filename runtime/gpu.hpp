// All use of CUDA and NCCL. gpu.cpp implements it, or no_gpu.cpp in a build without them.
#pragma once

#include <shipscan/worker.hpp>

#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <span>

#include "runtime/gpu_list.hpp"

namespace shipscan::runtime {

/// It initialises CUDA, which a forked child then cannot use, but creates no context.
[[nodiscard]] GpuList list_gpus();

void make_current(int gpu);
[[nodiscard]] bool is_gpu_memory(const void* address);

/// A cudaStream_t. Null is the default stream.
using Stream = void*;

/// An NCCL communicator, with a stream of its own. No call waits for another rank. Each throws std::runtime_error if
/// NCCL or the stream reports an error, and only abort() may follow that.
class GpuGroup {
 public:
  using Share = std::function<void(std::span<std::byte>)>;  ///< Broadcasts from rank 0.

  GpuGroup() = default;
  GpuGroup(const GpuGroup&) = delete;
  GpuGroup& operator=(const GpuGroup&) = delete;
  virtual ~GpuGroup() = default;

  /// For the current GPU.
  [[nodiscard]] static std::unique_ptr<GpuGroup> create();

  /// Every rank calls this together.
  virtual void start_joining(int rank, int size, const Share& share) = 0;

  /// Whether more may be started, and whether all that was started has finished.
  [[nodiscard]] virtual bool is_ready() = 0;
  [[nodiscard]] virtual bool is_idle() = 0;

  /// These run once the work that is now queued on `after` is done.
  virtual void start_all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce,
                                Stream after) = 0;
  virtual void start_broadcast(void* bytes, std::size_t size, int from, Stream after) = 0;

  /// Stops what is running and frees everything. NCCL finishes that only when the other ranks abort too, so it goes on
  /// in a thread, which may outlive this object.
  [[nodiscard]] virtual std::future<void> abort() = 0;
};

}  // namespace shipscan::runtime
