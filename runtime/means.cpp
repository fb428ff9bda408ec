#include "runtime/means.hpp"

#include <algorithm>
#include <utility>

#include "runtime/host_numbers.hpp"

namespace shipscan::runtime {
namespace {

const std::size_t kPieceBytes = getenv("PB") ? std::stoul(getenv("PB")) << 10U : 512 << 10;
const std::size_t kPiecesAtOnce = getenv("PA") ? std::stoul(getenv("PA")) : 8;

}  // namespace

Means::Means(Group& group, const Call& call) : group_(group), call_(call) {
  if (call.on_gpu) group.gpus(call);
  group.has_open_means_ = true;
}

Means::~Means() {
  group_.has_open_means_ = false;
  // What was given up cannot be cancelled, and may still be written to.
  for (Queue* queue : {&host_, &gpu_}) {
    if (queue->started > 0) [[maybe_unused]]
      const auto* const in_use = new Queue(std::move(*queue));
  }
}

void Means::add(Buffer buffer) {
  if (buffer.stream) {
    gpu_.pieces.push_back({std::move(buffer)});
    return;
  }
  const std::size_t size = host_number(buffer.number).size;
  for (std::size_t done = 0; done < buffer.count; done += kPieceBytes / size) {
    const std::shared_ptr<void> values(buffer.values, static_cast<std::byte*>(buffer.values.get()) + (done * size));
    host_.pieces.push_back({{values, std::min(kPieceBytes / size, buffer.count - done), buffer.number, std::nullopt}});
  }
}

void Means::poll_host() {
  while (!host_.pieces.empty()) {
    while (host_.started < std::min(host_.pieces.size(), kPiecesAtOnce)) {
      auto& [buffer, request] = host_.pieces[host_.started++];
      MPI_Iallreduce(MPI_IN_PLACE, buffer.values.get(), static_cast<int>(buffer.count), host_number(buffer.number).type,
                     MPI_SUM, group_.ranks_, &request);
    }
    auto& [buffer, request] = host_.pieces.front();
    if (!is_complete(request)) return;
    divide(buffer.values.get(), buffer.count, buffer.number, group_.size());
    host_.pieces.pop_front();
    --host_.started;
  }
}

void Means::poll_gpu() {
  while (gpu_.started < gpu_.pieces.size() && group_.gpus_->is_ready()) {
    const Buffer& buffer = gpu_.pieces[gpu_.started++].buffer;
    group_.gpus_->start_all_reduce(buffer.values.get(), buffer.count, buffer.number, Reduce::mean, *buffer.stream);
  }
}

void Means::poll() {
  // A program that initialises MPI by itself may allow no other thread to call it.
  if (std::this_thread::get_id() == task_thread_) poll_host();
  poll_gpu();
}

void Means::finish() {
  group_.wait(call_, [this] {
    poll();
    if (gpu_.started > 0 && gpu_.started == gpu_.pieces.size() && group_.gpus_->is_idle()) gpu_ = {};
    return host_.pieces.empty() && gpu_.pieces.empty();
  });
}

}  // namespace shipscan::runtime
