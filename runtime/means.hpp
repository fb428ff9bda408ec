// Averages buffers over the ranks while the caller goes on computing.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <thread>

#include "runtime/group.hpp"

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
  struct Piece {
    Buffer buffer;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  // The first `started` of `pieces` are under way.
  struct Queue {
    std::deque<Piece> pieces;
    std::size_t started = 0;
  };

  void poll_host();
  void poll_gpu();

  Group& group_;
  Call call_;
  std::thread::id task_thread_ = std::this_thread::get_id();
  Queue host_;
  Queue gpu_;
};

}  // namespace shipscan::runtime
