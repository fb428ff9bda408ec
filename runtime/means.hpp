// Averages buffers over the ranks while the caller goes on computing.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/group.hpp"
#include "runtime/host_mean.hpp"

namespace shipscan::runtime {

/// The ranks have met for `call`, and add buffers of the same sizes in the same order. Until this is destroyed, the
/// group has no other collective. Any thread may add and poll, one at a time.
class Means {
 public:
  struct Buffer {
    std::shared_ptr<void> values;
    std::size_t count;
    detail::Number number;
    std::optional<Stream> stream;  ///< If it is on the GPU.
  };

  Means(Group& group, const Call& call);
  Means(const Means&) = delete;
  Means& operator=(const Means&) = delete;
  ~Means();

  void add(Buffer buffer);

  /// Moves the work on as far as it can without waiting.
  void poll();

  /// Waits for all that has been added. Throws Interrupted if the launch fails first.
  void finish();

 private:
  void poll_host();
  void poll_gpu();

  Group& group_;
  Call call_;
  std::thread::id task_thread_ = std::this_thread::get_id();
  std::deque<HostMean> host_;
  std::size_t collecting_ = 0;    // The first so many have started their first half,
  std::size_t handing_back_ = 0;  // and the first so many their second.
  std::vector<Buffer> gpu_;
  std::size_t started_on_gpu_ = 0;
};

}  // namespace shipscan::runtime
