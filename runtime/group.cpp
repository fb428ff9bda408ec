#include "runtime/group.hpp"

#include <array>
#include <chrono>
#include <span>
#include <stdexcept>
#include <utility>

namespace shipscan::runtime {
namespace {

using detail::Number;

constexpr int kFailureTag = 1;
constexpr int kCancelTag = 2;
constexpr int kResultTag = 3;

struct HostNumber {
  MPI_Datatype type;
  std::size_t size;
};

HostNumber on_host(Number number) {
  // In the order of Number. Half precision has been widened by now.
  static const std::array<HostNumber, 12> numbers{{{MPI_INT8_T, 1},
                                                   {MPI_UINT8_T, 1},
                                                   {MPI_INT16_T, 2},
                                                   {MPI_UINT16_T, 2},
                                                   {MPI_INT32_T, 4},
                                                   {MPI_UINT32_T, 4},
                                                   {MPI_INT64_T, 8},
                                                   {MPI_UINT64_T, 8},
                                                   {MPI_DATATYPE_NULL, 2},
                                                   {MPI_DATATYPE_NULL, 2},
                                                   {MPI_FLOAT, 4},
                                                   {MPI_DOUBLE, 8}}};
  return numbers.at(static_cast<std::size_t>(number));
}

template <typename T>
void divide(void* values, std::size_t count, int divisor) {
  for (T& value : std::span(static_cast<T*>(values), count)) value /= static_cast<T>(divisor);
}

}  // namespace

Group::Group(MPI_Comm world, int local_rank) : local_rank_(local_rank) {
  MPI_Comm_dup(world, &ranks_);
  MPI_Comm_rank(ranks_, &rank_);
  MPI_Comm_size(ranks_, &size_);
  calls_ = std::make_unique<std::vector<Call>>(size_);
}

Group::~Group() {
  // MPI cannot cancel a collective, so one that was given up keeps its communicator and its buffer.
  if (failure_ || cancelled_) {
    [[maybe_unused]] const auto* const in_use = calls_.release();
  } else {
    MPI_Comm_free(&ranks_);
  }
}

void Group::take_gpu() {
  gpu_ = gpu_for(local_rank_);
  make_current(*gpu_);
}

bool Group::hears_of_failure() {
  if (failure_ || cancelled_) return true;
  int arrived = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, rank_ == 0 ? kFailureTag : kCancelTag, ranks_, &arrived, &status);
  if (arrived == 0) return false;
  int length = 0;
  MPI_Get_count(&status, MPI_CHAR, &length);
  std::string cause(static_cast<std::size_t>(length), '\0');
  MPI_Recv(cause.data(), length, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, ranks_, MPI_STATUS_IGNORE);
  if (rank_ == 0) failure_ = {status.MPI_SOURCE, std::move(cause)};
  cancelled_ = true;
  return true;
}

void Group::wait(const std::function<bool()>& done) {
  wait_until([&] {
    if (done()) return true;
    if (hears_of_failure()) throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass)
    return false;
  });
}

// Once all have met, the blocking call that follows cannot be left waiting by a rank that throws or returns.
void Group::meet(const Call& call) {
  if (failure_ || cancelled_) throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass)
  (*calls_)[static_cast<std::size_t>(rank_)] = call;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, calls_->data(), sizeof call, MPI_BYTE, ranks_, &request);
  wait([&request] { return is_complete(request); });
  if (const std::optional<Disagreement> odd = disagreement_among(*calls_)) {
    if (odd->rank == rank_) fail(odd->cause);
    wait([] { return false; });
  }
}

GpuGroup& Group::gpus() {
  if (!gpu_) throw std::invalid_argument("this data is on a GPU, and the launch runs on CPUs");
  if (!gpus_) {
    const auto share = [this](std::span<std::byte> bytes) { broadcast(bytes.data(), bytes.size(), 0, std::nullopt); };
    gpus_ = GpuGroup::join(rank_, size_, share, [this](const std::function<bool()>& done) { wait(done); });
  }
  return *gpus_;
}

void Group::all_reduce(void* values, std::size_t count, Number number, Reduce reduce, std::optional<Stream> stream) {
  if (reduce == Reduce::mean && number < Number::f16)
    throw std::invalid_argument("Reduce::mean needs floating-point values");
  meet({.count = count,
        .kind = Call::Kind::all_reduce,
        .number = number,
        .reduce = reduce,
        .on_gpu = stream.has_value()});
  if (stream) return gpus().all_reduce(values, count, number, reduce, *stream);

  const HostNumber host = on_host(number);
  const std::array<MPI_Op, 4> operations{MPI_SUM, MPI_SUM, MPI_MIN, MPI_MAX};  // In the order of Reduce.
  in_pieces(count, [&](std::size_t offset, int piece) {
    MPI_Allreduce(MPI_IN_PLACE, static_cast<std::byte*>(values) + (offset * host.size), piece, host.type,
                  operations.at(static_cast<std::size_t>(reduce)), ranks_);
  });
  if (reduce == Reduce::mean) (number == Number::f32 ? divide<float> : divide<double>)(values, count, size_);
}

void Group::broadcast(void* bytes, std::size_t size, int from, std::optional<Stream> stream) {
  if (from < 0 || from >= size_) {
    throw std::invalid_argument("broadcast() from rank " + std::to_string(from) + ", and there are " +
                                std::to_string(size_));
  }
  meet({.count = size, .from = from, .kind = Call::Kind::broadcast, .on_gpu = stream.has_value()});
  if (stream) return gpus().broadcast(bytes, size, from, *stream);
  in_pieces(size, [&](std::size_t offset, int piece) {
    MPI_Bcast(static_cast<std::byte*>(bytes) + offset, piece, MPI_BYTE, from, ranks_);
  });
}

std::vector<Bytes> Group::gather(Bytes result) {
  meet({.kind = Call::Kind::finish});
  const std::uint64_t size = result.size();
  std::vector<std::uint64_t> sizes(rank_ == 0 ? static_cast<std::size_t>(size_) : 0);
  MPI_Gather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, 0, ranks_);
  std::vector<Bytes> results;
  if (rank_ != 0) {
    in_pieces(size, [&](std::size_t offset, int piece) {
      MPI_Send(&result[offset], piece, MPI_BYTE, 0, kResultTag, ranks_);
    });
    return results;
  }
  results.push_back(std::move(result));
  for (int from = 1; from < size_; ++from) {
    Bytes& bytes = results.emplace_back(sizes[static_cast<std::size_t>(from)]);
    in_pieces(bytes.size(), [&](std::size_t offset, int piece) {
      MPI_Recv(&bytes[offset], piece, MPI_BYTE, from, kResultTag, ranks_, MPI_STATUS_IGNORE);
    });
  }
  return results;
}

void Group::fail(std::string cause) {
  if (!failure_ && !cancelled_) failure_ = {rank_, std::move(cause)};
}

bool Group::spread_failure() {
  constexpr std::chrono::seconds kPatience(5);
  const auto send = [this](const std::string& text, int to, int tag) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, tag, ranks_, &request);
    MPI_Request_free(&request);
  };
  gpus_.reset();
  if (rank_ == 0) {
    static const auto* const nothing = new std::string;
    for (int to = 1; to < size_; ++to) send(*nothing, to, kCancelTag);
    return true;
  }
  if (cancelled_) return true;
  // Rank 0 takes only the first failure, so the text of any other is never done with.
  send(*new std::string(failure_->cause), 0, kFailureTag);
  return wait_until(
      [this] {
        int arrived = 0;
        MPI_Iprobe(0, kCancelTag, ranks_, &arrived, MPI_STATUS_IGNORE);
        return arrived != 0;
      },
      kPatience);
}

}  // namespace shipscan::runtime
