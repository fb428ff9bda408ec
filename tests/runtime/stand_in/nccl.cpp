// Only non-blocking communicators. Their ranks meet in a file in /dev/shm, which the id names.
#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device.hpp"

namespace {

using namespace stand_in;

struct Seat {
  std::atomic<char> gpu;
  std::atomic<bool> aborting;
  std::atomic<std::uint64_t> phase;  // Two for each collective: its data is here; it has read the others'.
  alignas(8) std::array<std::byte, 4096> data;
};

}  // namespace

struct ncclComm {
  std::string name;
  std::span<Seat> seats;
  std::size_t rank;
  ncclResult_t error = ncclSuccess;
  std::function<bool()> in_progress{};
  std::uint64_t collectives = 0;

  [[nodiscard]] Seat& own() const { return seats[rank]; }

  [[nodiscard]] bool all_have_reached(std::uint64_t phase) const {
    return std::ranges::all_of(seats, [phase](const Seat& seat) { return seat.phase >= phase; });
  }
};

namespace {

bool try_to_join(ncclComm& comm) {
  if (std::ranges::any_of(comm.seats, [](const Seat& seat) { return seat.gpu == 0; })) return false;
  shm_unlink(comm.name.c_str());
  const auto shares_the_gpu = [&comm](const Seat& seat) { return seat.gpu == comm.own().gpu; };
  if (std::ranges::count_if(comm.seats, shares_the_gpu) > 1) comm.error = ncclInvalidUsage;
  if (has_fault("join-error")) comm.error = ncclSystemError;
  return true;
}

// A kernel runs until every rank has run its own, or until its communicator is aborted.
std::function<bool()> kernel(ncclComm& comm, CUstream_st& stream, std::span<std::byte> bytes,
                             std::function<void()> combine) {
  return [&comm, &stream, bytes, combine = std::move(combine), first = (2 * comm.collectives++) + 1] {
    if (comm.own().aborting) return true;
    if (has_fault("nccl-error")) comm.error = ncclRemoteError;
    if (has_fault("cuda-error")) stream.error = cudaErrorIllegalAddress;
    if (comm.error != ncclSuccess || stream.error != cudaSuccess || has_fault("hang")) return false;
    if (comm.own().phase < first) {
      std::ranges::copy(bytes, comm.own().data.begin());
      comm.own().phase = first;
    }
    if (comm.own().phase == first && comm.all_have_reached(first)) {
      combine();
      comm.own().phase = first + 1;
    }
    return comm.all_have_reached(first + 1);
  };
}

// The kernel reaches the stream only some time after the call has returned.
ncclResult_t enqueue(ncclComm& comm, cudaStream_t stream, std::span<std::byte> bytes, std::function<void()> combine) {
  if (comm.error != ncclSuccess) return comm.error;
  if (comm.in_progress || bytes.data() == nullptr || bytes.size() > sizeof(Seat::data)) return ncclInvalidArgument;
  if (has_fault("call-error")) return ncclInternalError;
  comm.in_progress = [work = kernel(comm, stream_of(stream), bytes, std::move(combine)), stream, polls = 0]() mutable {
    if (++polls < 3) return false;
    stream_of(stream).work.push_back(work);
    return true;
  };
  return ncclInProgress;
}

template <typename T>
ncclResult_t all_reduce(void* address, std::size_t count, ncclRedOp_t operation, ncclComm& comm, cudaStream_t stream) {
  const std::span values(reinterpret_cast<T*>(bytes_at(address)), count);
  return enqueue(comm, stream, std::as_writable_bytes(values), [&comm, values, operation] {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::vector<T> all(comm.seats.size());
      for (std::size_t rank = 0; rank < all.size(); ++rank) {
        std::memcpy(&all[rank], &comm.seats[rank].data.at(i * sizeof(T)), sizeof(T));
      }
      values[i] = operation == ncclMin   ? std::ranges::min(all)
                  : operation == ncclMax ? std::ranges::max(all)
                                         : std::reduce(all.begin(), all.end());
      if (operation == ncclAvg) values[i] /= static_cast<T>(all.size());
    }
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "the stand-in's fault"; }
const char* ncclGetLastError(ncclComm_t /*comm*/) { return ""; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  static int made = 0;
  std::snprintf(id->internal, sizeof id->internal, "/stand-in-%d-%d", getpid(), ++made);
  return has_fault("id-error") ? ncclSystemError : ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* made, int size, ncclUniqueId id, int rank, ncclConfig_t* config) {
  if (config->blocking != 0) return ncclInvalidUsage;
  const auto seats = static_cast<std::size_t>(size);
  const int file = shm_open(id.internal, O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
  if (file < 0 || ftruncate(file, static_cast<off_t>(seats * sizeof(Seat))) != 0) return ncclSystemError;
  void* memory = mmap(nullptr, seats * sizeof(Seat), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  auto* const comm = new ncclComm{id.internal, {static_cast<Seat*>(memory), seats}, static_cast<std::size_t>(rank)};
  comm->own().gpu = current_gpu();
  comm->in_progress = [comm] { return try_to_join(*comm); };
  *made = comm;
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  const auto held = lock();
  if (comm->in_progress && comm->in_progress()) comm->in_progress = nullptr;
  *state = comm->in_progress ? ncclInProgress : comm->error;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t comm, cudaStream_t stream) {
  const auto held = lock();
  if (from != to) return ncclInvalidArgument;
  if (type == ncclFloat32) return all_reduce<float>(to, count, operation, *comm, stream);
  if (type == ncclFloat64) return all_reduce<double>(to, count, operation, *comm, stream);
  if (type == ncclInt64) return all_reduce<std::int64_t>(to, count, operation, *comm, stream);
  return ncclInvalidArgument;
}

ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  const auto held = lock();
  if (from != to || type != ncclUint8) return ncclInvalidArgument;
  const std::span bytes(bytes_at(to), count);
  return enqueue(*comm, stream, bytes, [bytes, &seat = comm->seats[static_cast<std::size_t>(root)]] {
    std::memcpy(bytes.data(), seat.data.data(), bytes.size());
  });
}

// It stops this rank's kernels at once, and returns when every rank that has joined aborts too.
ncclResult_t ncclCommAbort(ncclComm_t comm) {
  std::fprintf(stderr, "stand-in: rank %zu begins to abort\n", comm->rank);
  comm->own().aborting = true;
  const auto holds_it_up = [](const Seat& seat) { return seat.gpu != 0 && !seat.aborting; };
  while (std::ranges::any_of(comm->seats, holds_it_up) || has_fault("stuck-abort")) usleep(1000);
  std::fprintf(stderr, "stand-in: rank %zu has aborted\n", comm->rank);
  return ncclSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
