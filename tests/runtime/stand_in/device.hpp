// A test double of the CUDA runtime and NCCL on host memory, for LD_PRELOAD. It keeps their documented rules, and
// shows nothing about a real GPU.
//
// STAND_IN_GPUS has a letter for each GPU that a process sees: "ab", or "ab/ab/c" to tell ranks apart.
// STAND_IN_FAULTS names faults: "old-driver" for every process, or "nccl-error@1" for one rank.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string_view>

// As on a GPU, work is not done when it is queued. Here it is done only while someone waits for it.
struct CUstream_st {
  std::deque<std::function<bool()>> work;  // Each is called until it returns true.
  std::uint64_t finished = 0;
  cudaError_t error = cudaSuccess;
};

namespace stand_in {

[[nodiscard]] std::unique_lock<std::mutex> lock();
[[nodiscard]] bool has_fault(std::string_view name);
[[nodiscard]] char current_gpu();

/// Null is the default stream.
[[nodiscard]] CUstream_st& stream_of(cudaStream_t stream);

/// Where the bytes at an address of the current GPU are kept, or null. The host cannot read the address itself.
[[nodiscard]] std::byte* bytes_at(const void* address);

}  // namespace stand_in
