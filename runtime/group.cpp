#include "runtime/group.hpp"

#include <array>
#include <chrono>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/units.hpp"
#include "runtime/host_numbers.hpp"

namespace shipscan::runtime {
namespace {

using detail::Number;

template <typename T>
void divide(void* values, std::size_t count, int divisor) {
  for (T& value : std::span(static_cast<T*>(values), count)) value /= static_cast<T>(divisor);
}

}  // namespace

Group::Group(MPI_Comm world, int local_rank, Witness witness)
    : watch_(world, std::move(witness)), local_rank_(local_rank) {
  MPI_Comm_dup(world, &ranks_);
  MPI_Comm_dup(world, &ranks_again_);
  MPI_Comm_rank(ranks_, &rank_);
  MPI_Comm_size(ranks_, &size_);
  calls_ = std::make_unique<std::vector<Call>>(size_);
}

Group::~Group() {
  release_gpus(std::chrono::seconds(30));  // Every call has waited for its work, so an abort loses nothing.
  // MPI cannot cancel a collective, so one that was given up keeps its communicator and its buffer.
  if (watch_.has_failed()) {
    [[maybe_unused]] const auto* const in_use = calls_.release();
  } else {
    MPI_Comm_free(&ranks_);
    MPI_Comm_free(&ranks_again_);
  }
}

void Group::take_gpu(int gpu) {
  make_current(gpu);
  gpu_ = gpu;
}

void Group::release_gpus(std::chrono::seconds patience) {
  if (!gpus_) return;
  const std::future<void> released = std::exchange(gpus_, nullptr)->abort();
  wait_until(
      [&] {
        watch_.listen();
        return released.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      },
      patience);
}

void Group::give_up() {
  watch_.tell();
  release_gpus(std::chrono::seconds(3));
}

void Group::or_fail(const std::function<void()>& part) {
  try {
    part();
  } catch (...) {
    watch_.fail_with_current_exception();
    // Before the task unwinds: a cudaFree in a destructor would wait for a kernel that waits for the failed rank.
    if (gpus_) give_up();
    throw;
  }
}

void Group::wait(const Call& call, const std::function<bool()>& done) {
  or_fail([&] { watch_.wait(call, done); });
}

// Once all have met, the blocking call that follows cannot be left waiting by a rank that throws or returns.
void Group::meet(const Call& call) {
  if (watch_.has_failed()) throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass)
  if (has_open_means_) {
    throw std::logic_error(
        "no collective can be called from within Worker::backward(); use loss.backward() and average_gradients()");
  }
  (*calls_)[static_cast<std::size_t>(rank_)] = call;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, calls_->data(), sizeof call, MPI_BYTE, ranks_, &request);
  wait(call, [&request] { return is_complete(request); });
  if (const std::optional<Disagreement> odd = disagreement_among(*calls_)) {
    if (odd->rank == rank_) watch_.fail({rank_, odd->cause});
    wait(call, [] { return false; });
  }
}

GpuGroup& Group::gpus(const Call& call) {
  if (!gpu_) throw std::invalid_argument("this data is on a GPU, and the launch runs on CPUs");
  if (!gpus_) {
    or_fail([this] {
      gpus_ = GpuGroup::create();
      gpus_->start_joining(rank_, size_, [this](std::span<std::byte> id) { broadcast(id.data(), id.size(), 0, {}); });
    });
    wait(call, [this] { return gpus_->is_ready(); });
  }
  return *gpus_;
}

void Group::on_gpus(const Call& call, const std::function<void(GpuGroup&)>& start) {
  GpuGroup& joined = gpus(call);
  or_fail([&] { start(joined); });
  wait(call, [&joined] { return joined.is_idle(); });
}

void Group::all_reduce(void* values, std::size_t count, Number number, Reduce reduce, std::optional<Stream> stream) {
  if (reduce == Reduce::mean && number < Number::f16)
    throw std::invalid_argument("Reduce::mean needs floating-point values");
  if (stream && (number == Number::i16 || number == Number::u16))
    throw std::invalid_argument("all_reduce() cannot reduce 16-bit integers on a GPU");
  const Call call{
      .count = count, .kind = Call::Kind::all_reduce, .number = number, .reduce = reduce, .on_gpu = stream.has_value()};
  meet(call);
  if (stream) {
    return on_gpus(call, [&](GpuGroup& joined) { joined.start_all_reduce(values, count, number, reduce, *stream); });
  }

  const HostNumber host = host_number(number);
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
  const Call call{.count = size, .from = from, .kind = Call::Kind::broadcast, .on_gpu = stream.has_value()};
  meet(call);
  if (stream) return on_gpus(call, [&](GpuGroup& joined) { joined.start_broadcast(bytes, size, from, *stream); });
  in_pieces(size, [&](std::size_t offset, int piece) {
    MPI_Bcast(static_cast<std::byte*>(bytes) + offset, piece, MPI_BYTE, from, ranks_);
  });
}

Bytes Group::all_gather(std::span<const std::byte> own, const Call& call) {
  meet(call);
  const std::uint64_t size = own.size();
  std::vector<std::uint64_t> sizes(static_cast<std::size_t>(size_));
  MPI_Allgather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, ranks_);
  const std::uint64_t total = std::reduce(sizes.begin(), sizes.end());
  if (std::cmp_greater(total, std::numeric_limits<int>::max())) {
    throw std::invalid_argument("all_gather() would give " + core::format_bytes(total) + ", and its limit is 2 GiB");
  }
  const std::vector<int> counts(sizes.begin(), sizes.end());
  std::vector<int> offsets(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  Bytes all(total);
  if (total > 0) {
    MPI_Allgatherv(own.data(), static_cast<int>(size), MPI_BYTE, all.data(), counts.data(), offsets.data(), MPI_BYTE,
                   ranks_);
  }
  return all;
}

std::vector<Bytes> Group::gather(Bytes result) {
  constexpr int kResultTag = 0;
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

}  // namespace shipscan::runtime
