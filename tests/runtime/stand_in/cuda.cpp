#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "device.hpp"

struct CUevent_st {
  CUstream_st* stream = nullptr;
  std::uint64_t after = 0;
};

namespace stand_in {
namespace {

struct Allocation {
  int gpu;
  std::vector<std::byte> bytes;
};

struct Runtime {
  std::mutex mutex;
  pid_t initialised_in = 0;
  CUstream_st default_stream;
  std::set<CUstream_st*> streams{&default_stream};
  std::map<const std::byte*, Allocation, std::greater<>> memory;
};

Runtime& runtime() {
  static auto* const state = new Runtime;
  return *state;
}

thread_local int current = 0;

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

std::string own_rank() { return variable("OMPI_COMM_WORLD_RANK") + variable("PMI_RANK"); }

std::string visible_gpus() {
  std::istringstream lists(variable("STAND_IN_GPUS"));
  std::string own;
  for (int rank = 0; std::getline(lists, own, '/') && !lists.eof() && std::to_string(rank) != own_rank();) ++rank;
  return own;
}

cudaError_t initialise() {
  if (has_fault("crash")) std::_Exit(9);
  if (has_fault("no-driver") || has_fault("old-driver")) return cudaErrorInsufficientDriver;
  if (has_fault("mismatch")) return cudaErrorSystemDriverMismatch;
  if (runtime().initialised_in == 0) runtime().initialised_in = getpid();
  if (runtime().initialised_in != getpid()) return cudaErrorInitializationError;
  return visible_gpus().empty() ? cudaErrorNoDevice : cudaSuccess;
}

bool advance(CUstream_st& stream) {
  for (; !stream.work.empty() && stream.work.front()(); ++stream.finished) stream.work.pop_front();
  return stream.work.empty();
}

void wait_for(const std::function<bool()>& done) {
  for (auto held = lock(); !done(); held.lock()) {
    held.unlock();
    usleep(1000);
  }
}

}  // namespace

std::unique_lock<std::mutex> lock() { return std::unique_lock(runtime().mutex); }

bool has_fault(std::string_view name) {
  const std::string all = "," + variable("STAND_IN_FAULTS") + ",";
  const std::string entry = "," + std::string(name);
  return all.find(entry + ",") != std::string::npos || all.find(entry + "@" + own_rank() + ",") != std::string::npos;
}

char current_gpu() { return visible_gpus().at(static_cast<std::size_t>(current)); }

CUstream_st& stream_of(cudaStream_t stream) { return stream != nullptr ? *stream : runtime().default_stream; }

std::byte* bytes_at(const void* address) {
  const auto* const at = static_cast<const std::byte*>(address);
  const auto found = runtime().memory.lower_bound(at);
  if (found == runtime().memory.end() || found->second.gpu != current) return nullptr;
  const std::ptrdiff_t offset = at - found->first;
  return offset < std::ssize(found->second.bytes) ? found->second.bytes.data() + offset : nullptr;
}

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

const char* cudaGetErrorString(cudaError_t /*error*/) { return "the stand-in's fault"; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = has_fault("no-driver") ? 0 : has_fault("old-driver") ? 11040 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const cudaError_t status = initialise();
  if (status == cudaSuccess) *count = static_cast<int>(visible_gpus().size());
  return status;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  if (const cudaError_t status = initialise(); status != cudaSuccess) return status;
  *properties = {};
  properties->uuid.bytes[0] = visible_gpus().at(static_cast<std::size_t>(gpu));
  std::string_view("Stand-in").copy(properties->name, sizeof properties->name);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  if (const cudaError_t status = initialise(); status != cudaSuccess) return status;
  if (gpu < 0 || gpu >= std::ssize(visible_gpus())) return cudaErrorInvalidDevice;
  if (has_fault("busy")) return cudaErrorDevicesUnavailable;
  current = gpu;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = current;
  return initialise();
}

cudaError_t cudaMalloc(void** address, std::size_t size) {
  const auto held = lock();
  *address = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  runtime().memory[static_cast<std::byte*>(*address)] = {current, std::vector<std::byte>(size)};
  return cudaSuccess;
}

// It waits for everything that runs on the GPU.
cudaError_t cudaFree(void* address) {
  wait_for([] { return std::ranges::all_of(runtime().streams, [](CUstream_st* stream) { return advance(*stream); }); });
  const auto held = lock();
  return runtime().memory.erase(static_cast<std::byte*>(address)) == 1 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const auto held = lock();
  *attributes = {};
  attributes->type = bytes_at(address) != nullptr ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

// From pageable memory, it takes the bytes at once and may return before they have arrived.
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDeviceToHost) {
    wait_for([] { return advance(runtime().default_stream); });
    const auto held = lock();
    std::memcpy(to, bytes_at(from), size);
    return cudaSuccess;
  }
  const auto held = lock();
  const std::string staged(static_cast<const char*>(from), size);
  runtime().default_stream.work.emplace_back([staged, target = bytes_at(to)] {
    std::memcpy(target, staged.data(), staged.size());
    return true;
  });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const auto held = lock();
  runtime().streams.insert(*stream = new CUstream_st);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto held = lock();
  if (runtime().streams.erase(stream) == 0) return cudaErrorInvalidResourceHandle;
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const auto held = lock();
  const bool idle = advance(stream_of(stream));
  return stream_of(stream).error != cudaSuccess ? stream_of(stream).error : idle ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto held = lock();
  *event = {&stream_of(stream), stream_of(stream).finished + stream_of(stream).work.size()};
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const auto held = lock();
  stream_of(stream).work.emplace_back([recorded = *event] {
    return recorded.stream == nullptr || advance(*recorded.stream) || recorded.stream->finished >= recorded.after;
  });
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
