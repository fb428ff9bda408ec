#include "runtime/gpu.hpp"

#include <cuda_runtime_api.h>
#include <nccl.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace shipscan::runtime {
namespace {

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(status) + " (CUDA error " +
                           std::to_string(status) + ")");
}

// A driver that is too old gives the same error as none at all. Only the version tells them apart.
bool has_no_driver(cudaError_t status) {
  int version = -1;
  return status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&version) == cudaSuccess && version == 0;
}

// In the order of detail::Number. NCCL has no 16-bit integers.
ncclDataType_t nccl_type(detail::Number number) {
  constexpr std::array kTypes{ncclInt8,  ncclUint8,  ncclNumTypes, ncclNumTypes, ncclInt32,   ncclUint32,
                              ncclInt64, ncclUint64, ncclFloat16,  ncclBfloat16, ncclFloat32, ncclFloat64};
  return kTypes.at(static_cast<std::size_t>(number));
}

class NcclGroup : public GpuGroup {
 public:
  NcclGroup() { check(cudaGetDevice(&gpu_), "cudaGetDevice"); }

  void start_joining(int rank, int size, const Share& share) override {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    check(cudaEventCreateWithFlags(&produced_, cudaEventDisableTiming), "cudaEventCreateWithFlags");
    ncclUniqueId id{};
    if (rank == 0) started(ncclGetUniqueId(&id), "ncclGetUniqueId");
    share(std::as_writable_bytes(std::span(&id, 1)));
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;  // So that no call can hang when another rank has failed.
    started(ncclCommInitRankConfig(&communicator_, size, id, rank, &config), "ncclCommInitRankConfig");
  }

  bool is_ready() override {
    ncclResult_t state = ncclSuccess;
    check_nccl(ncclCommGetAsyncError(communicator_, &state));
    check_nccl(state);
    return state != ncclInProgress;
  }

  // The work is on the stream only once the communicator is no longer in progress.
  bool is_idle() override {
    if (!is_ready()) return false;
    const cudaError_t progress = cudaStreamQuery(stream_);
    if (progress != cudaErrorNotReady) check(progress, call_);
    return progress == cudaSuccess;
  }

  void start_all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce, Stream after) override {
    constexpr std::array kOperations{ncclSum, ncclAvg, ncclMin, ncclMax};  // In the order of Reduce.
    follow(after);
    started(ncclAllReduce(values, values, count, nccl_type(number), kOperations.at(static_cast<std::size_t>(reduce)),
                          communicator_, stream_),
            "ncclAllReduce");
  }

  void start_broadcast(void* bytes, std::size_t size, int from, Stream after) override {
    follow(after);
    started(ncclBroadcast(bytes, bytes, size, ncclUint8, from, communicator_, stream_), "ncclBroadcast");
  }

  std::future<void> abort() override {
    std::packaged_task<void()> release([gpu = gpu_, communicator = std::exchange(communicator_, nullptr),
                                        stream = std::exchange(stream_, nullptr),
                                        event = std::exchange(produced_, nullptr)] {
      cudaSetDevice(gpu);  // Or this thread would make a context on GPU 0.
      if (communicator != nullptr) ncclCommAbort(communicator);
      if (event != nullptr) cudaEventDestroy(event);
      if (stream != nullptr) cudaStreamDestroy(stream);
    });
    std::future<void> released = release.get_future();
    std::thread(std::move(release)).detach();
    return released;
  }

 private:
  void follow(Stream producer) {
    check(cudaEventRecord(produced_, static_cast<cudaStream_t>(producer)), "cudaEventRecord");
    check(cudaStreamWaitEvent(stream_, produced_, 0), "cudaStreamWaitEvent");
  }

  void started(ncclResult_t status, const char* call) {
    call_ = call;
    check_nccl(status);
  }

  void check_nccl(ncclResult_t status) const {
    if (status == ncclSuccess || status == ncclInProgress) return;
    throw std::runtime_error(std::string(call_) + " failed: " + ncclGetErrorString(status) + ". " +
                             ncclGetLastError(communicator_));
  }

  int gpu_ = 0;
  const char* call_ = "";  // The last one, which an error that comes later belongs to.
  ncclComm_t communicator_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t produced_ = nullptr;
};

}  // namespace

GpuList list_gpus() {
  GpuList list;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (has_no_driver(status)) return {.why_none = note_of("no CUDA driver is installed")};
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
    return {.why_none = note_of("CUDA sees no GPU")};
  }
  try {
    check(status, "cudaGetDeviceCount");
    list.count = std::min(count, static_cast<int>(list.gpus.size()));
    for (int number = 0; number < list.count; ++number) {
      cudaDeviceProp properties{};
      check(cudaGetDeviceProperties(&properties, number), "cudaGetDeviceProperties");
      GpuList::Gpu& gpu = list.gpus.at(static_cast<std::size_t>(number));
      std::memcpy(gpu.uuid.data(), &properties.uuid, gpu.uuid.size());
      gpu.model = note_of(properties.name);
    }
  } catch (const std::runtime_error& error) {
    return {.broken = true, .why_none = note_of(error.what())};
  }
  return list;
}

void make_current(int gpu) { check(cudaSetDevice(gpu), "cudaSetDevice"); }

bool is_gpu_memory(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes");
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
}

std::unique_ptr<GpuGroup> GpuGroup::create() { return std::make_unique<NcclGroup>(); }

}  // namespace shipscan::runtime
