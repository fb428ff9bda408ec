#include "runtime/means.hpp"

#include <algorithm>
#include <utility>

#include "runtime/host_numbers.hpp"

namespace shipscan::runtime {
namespace {

// What is collected from the other ranks then stays in the cache, and takes at most 32 MiB.
constexpr std::size_t kPieceBytes = std::size_t{4} << 20U;
constexpr std::size_t kPiecesAtOnce = 8;

}  // namespace

Means::Means(Group& group, const Call& call) : group_(group), call_(call) {
  if (call.on_gpu) group.gpus(call);
  group.has_open_means_ = true;
}

Means::~Means() {
  group_.has_open_means_ = false;
  // What was given up cannot be cancelled, and may still be written to.
  // NOLINTBEGIN(bugprone-unhandled-exception-at-new)
  if (collecting_ > 0) [[maybe_unused]]
    const auto* const in_use = new std::deque(std::move(host_));
  if (started_on_gpu_ > 0) [[maybe_unused]]
    const auto* const in_use = new std::vector(std::move(gpu_));
  // NOLINTEND(bugprone-unhandled-exception-at-new)
}

void Means::add(Buffer buffer) {
  if (buffer.stream) return gpu_.push_back(std::move(buffer));
  const std::size_t size = host_number(buffer.number).size;
  for (std::size_t done = 0; done < buffer.count; done += kPieceBytes / size) {
    host_.emplace_back(
        std::shared_ptr<void>(buffer.values, static_cast<std::byte*>(buffer.values.get()) + (done * size)),
        static_cast<int>(std::min(kPieceBytes / size, buffer.count - done)), buffer.number);
  }
}

void Means::poll_host() {
  while (!host_.empty()) {
    if (collecting_ < std::min(host_.size(), kPiecesAtOnce)) {
      host_[collecting_++].start_collecting(group_.ranks_);
    } else if (handing_back_ < collecting_ && host_[handing_back_].is_done()) {
      host_[handing_back_++].start_handing_back(group_.ranks_again_);
    } else if (handing_back_ > 0 && host_.front().is_done()) {
      host_.pop_front();
      --collecting_;
      --handing_back_;
    } else {
      return;
    }
  }
}

void Means::poll_gpu() {
  while (started_on_gpu_ < gpu_.size() && group_.gpus_->is_ready()) {
    const Buffer& buffer = gpu_[started_on_gpu_++];
    group_.gpus_->start_all_reduce(buffer.values.get(), buffer.count, buffer.number, Reduce::mean, *buffer.stream);
  }
}

void Means::poll() {
  // A program that initialises MPI by itself may allow no other thread to call it.
  if (std::this_thread::get_id() == task_thread_) poll_host();
  poll_gpu();
}

void Means::finish() {
  // A wait for each piece, since one that has lasted a while begins to sleep.
  while (!host_.empty()) {
    group_.wait(call_, [this, left = host_.size()] {
      poll();
      return host_.size() < left;
    });
  }
  if (gpu_.empty()) return;
  group_.wait(call_, [this] {
    poll_gpu();
    return started_on_gpu_ == gpu_.size() && group_.gpus_->is_idle();
  });
  gpu_.clear();
  started_on_gpu_ = 0;
}

}  // namespace shipscan::runtime
