#include "runtime/gpu.hpp"

#include <cuda_runtime_api.h>
#include <nccl.h>

#include <cstring>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace shipscan::runtime {
namespace {

void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(status));
}

// In the order of detail::Number. NCCL has no 16-bit integers.
ncclDataType_t nccl_type(detail::Number number) {
  constexpr std::array kTypes{ncclInt8,  ncclUint8,  ncclNumTypes, ncclNumTypes, ncclInt32,   ncclUint32,
                              ncclInt64, ncclUint64, ncclFloat16,  ncclBfloat16, ncclFloat32, ncclFloat64};
  const ncclDataType_t type = kTypes.at(static_cast<std::size_t>(number));
  if (type == ncclNumTypes) throw std::invalid_argument("all_reduce() cannot reduce 16-bit integers on a GPU");
  return type;
}

class NcclGroup : public GpuGroup {
 public:
  explicit NcclGroup(Wait wait) : wait_(std::move(wait)) {}
  NcclGroup(const NcclGroup&) = delete;
  NcclGroup& operator=(const NcclGroup&) = delete;

  // Every call has waited for its work, so nothing is lost; and unlike the orderly way, this waits for no other rank.
  ~NcclGroup() override { abort(); }

  void connect(int rank, int size, const Share& share) {
    ncclUniqueId id{};
    if (rank == 0) check_nccl(ncclGetUniqueId(&id), "ncclGetUniqueId");
    share(std::as_writable_bytes(std::span(&id, 1)));
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;  // So that no call can hang when another rank has failed.
    finish(ncclCommInitRankConfig(&communicator_, size, id, rank, &config), "ncclCommInitRankConfig", nullptr);
  }

  void all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce, Stream stream) override {
    constexpr std::array kOperations{ncclSum, ncclAvg, ncclMin, ncclMax};  // In the order of Reduce.
    auto* const queue = static_cast<cudaStream_t>(stream);
    finish(ncclAllReduce(values, values, count, nccl_type(number), kOperations.at(static_cast<std::size_t>(reduce)),
                         live(), queue),
           "ncclAllReduce", &queue);
  }

  void broadcast(void* bytes, std::size_t size, int from, Stream stream) override {
    auto* const queue = static_cast<cudaStream_t>(stream);
    finish(ncclBroadcast(bytes, bytes, size, ncclUint8, from, live(), queue), "ncclBroadcast", &queue);
  }

 private:
  [[nodiscard]] ncclComm_t live() const {
    if (communicator_ == nullptr) throw std::runtime_error("the NCCL communicator was aborted after an earlier error");
    return communicator_;
  }

  void check_nccl(ncclResult_t status, const char* call) const {
    if (status == ncclSuccess || status == ncclInProgress) return;
    throw std::runtime_error(std::string(call) + " failed: " + ncclGetErrorString(status) + ". " +
                             ncclGetLastError(communicator_));
  }

  // The work is on the stream only once the communicator is no longer in progress.
  void finish(ncclResult_t started, const char* call, const cudaStream_t* stream) {
    try {
      check_nccl(started, call);
      wait_([&] {
        ncclResult_t state = ncclSuccess;
        check_nccl(ncclCommGetAsyncError(communicator_, &state), call);
        check_nccl(state, call);
        if (state == ncclInProgress) return false;
        const cudaError_t progress = stream != nullptr ? cudaStreamQuery(*stream) : cudaSuccess;
        if (progress != cudaErrorNotReady) check(progress, call);
        return progress == cudaSuccess;
      });
    } catch (...) {
      abort();
      throw;
    }
  }

  void abort() {
    if (communicator_ != nullptr) ncclCommAbort(std::exchange(communicator_, nullptr));
  }

  Wait wait_;
  ncclComm_t communicator_ = nullptr;
};

}  // namespace

int gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::array<char, 16> gpu_uuid(int gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu), "cudaGetDeviceProperties");
  std::array<char, 16> uuid{};
  std::memcpy(uuid.data(), &properties.uuid, uuid.size());
  return uuid;
}

void make_current(int gpu) { check(cudaSetDevice(gpu), "cudaSetDevice"); }

bool is_gpu_memory(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes");
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
}

std::unique_ptr<GpuGroup> GpuGroup::join(int rank, int size, const Share& share, Wait wait) {
  auto group = std::make_unique<NcclGroup>(std::move(wait));
  group->connect(rank, size, share);
  return group;
}

}  // namespace shipscan::runtime
