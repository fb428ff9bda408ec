#include <shipscan/worker.hpp>

#include <algorithm>
#include <stdexcept>

#include "runtime/group.hpp"

namespace shipscan {
namespace {

std::optional<runtime::Stream> stream_for(const runtime::Group& group, const void* data) {
  return group.gpu() && data != nullptr && runtime::is_gpu_memory(data) ? std::optional<runtime::Stream>(nullptr)
                                                                        : std::nullopt;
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

void Worker::barrier() { group_->meet({.kind = runtime::Call::Kind::barrier}); }

void Worker::all_reduce(void* values, std::size_t count, detail::Number number, Reduce reduce) {
  group_->all_reduce(values, count, number, reduce, stream_for(*group_, values));
}

void Worker::broadcast(void* bytes, std::size_t size, int from) {
  group_->broadcast(bytes, size, from, stream_for(*group_, bytes));
}

}  // namespace shipscan
