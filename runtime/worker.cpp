#include <shipscan/worker.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <stdexcept>

#include "runtime/group.hpp"

namespace shipscan {
namespace {

std::optional<runtime::Stream> stream_for(const runtime::Group& group, const void* data) {
  return group.gpu() && data != nullptr && runtime::is_gpu_memory(data) ? std::optional<runtime::Stream>(nullptr)
                                                                        : std::nullopt;
}

std::mt19937_64 generator_for(std::uint64_t seed, std::uint64_t stream) {
  std::seed_seq words{seed, seed >> 32U, stream, stream >> 32U};
  return std::mt19937_64(words);
}

}  // namespace

int Worker::rank() const { return group_->rank(); }
int Worker::size() const { return group_->size(); }
int Worker::local_rank() const { return group_->local_rank(); }
std::optional<int> Worker::device() const { return group_->gpu(); }

Shard Worker::shard(std::int64_t count) const {
  if (count < 0) throw std::invalid_argument("shard() was given a negative count");
  const auto start_of = [&](std::int64_t index) {
    return (index * (count / size())) + std::min(index, count % size());
  };
  return {start_of(rank()), start_of(rank() + 1)};
}

std::vector<std::int64_t> Worker::shuffled_shard(std::int64_t count, std::int64_t epoch, std::uint64_t seed) const {
  if (count < 0) throw std::invalid_argument("shuffled_shard() was given a negative count");
  std::vector<std::int64_t> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, generator_for(seed, static_cast<std::uint64_t>(epoch)));
  // Dealt out in turn, so that a step's items are the same for any number of workers that divides the batch.
  std::vector<std::int64_t> own(static_cast<std::size_t>((count + size() - 1) / size()));
  for (std::int64_t place = rank(); std::int64_t& item : own) {
    item = order[static_cast<std::size_t>(place % count)];
    place += size();
  }
  return own;
}

// Mixed, so that worker 1 of one base is not worker 0 of the next. An odd step keeps the low 32 bits apart too, which
// are all that LibTorch's CPU generator uses.
std::uint64_t Worker::seed(std::uint64_t base) const {
  std::mt19937_64 generator = generator_for(base, ~std::uint64_t{0});
  const std::uint64_t first = generator();
  return first + (static_cast<std::uint64_t>(rank()) * (generator() | 1U));
}

void Worker::barrier() { group_->meet({.kind = runtime::Call::Kind::barrier}); }

void Worker::all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce) {
  group_->all_reduce(values, count, number, reduce, stream_for(*group_, values));
}

void Worker::broadcast(void* bytes, std::size_t size, int from) {
  group_->broadcast(bytes, size, from, stream_for(*group_, bytes));
}

std::vector<std::byte> Worker::all_gather(const void* items, std::size_t count, std::size_t item_size) {
  if (stream_for(*group_, items)) throw std::invalid_argument("all_gather() takes a span in host memory, not on a GPU");
  return group_->all_gather({static_cast<const std::byte*>(items), count * item_size},
                            {.count = item_size, .kind = runtime::Call::Kind::all_gather});
}

}  // namespace shipscan
