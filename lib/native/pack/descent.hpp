// Keeps the machine's stack small: owned values that lie too deep wait in a queue. Writer and Reader use it alike, so
// both take the values in one order.
#pragma once

#include <deque>
#include <utility>

namespace shipscan::native {

template <typename Values>
class Descent {
 public:
  [[nodiscard]] bool can_enter() const {
    constexpr int kDeepest = 16;
    return depth_ < kDeepest;
  }

  /// False if the values have been queued instead. After true, call leave().
  [[nodiscard]] bool enter(const Values& values) {
    if (!can_enter()) {
      waiting_.push_back(values);
      return false;
    }
    ++depth_;
    return true;
  }

  void leave() { --depth_; }

  /// Calls `start`, and then `descend` for all that this has queued, ahead of whatever was waiting before.
  template <typename Start, typename Descend>
  void finish_at_once(Start start, Descend descend) {  // NOLINT(misc-no-recursion): as deep as keys hold keys
    const std::size_t earlier = waiting_.size();
    const int depth = std::exchange(depth_, 0);
    start();
    for (std::size_t next = earlier; next < waiting_.size(); ++next) descend(waiting_[next]);
    waiting_.resize(earlier);
    depth_ = depth;
  }

 private:
  std::deque<Values> waiting_;  // A deque, so that values stay in place while they queue others.
  int depth_ = 0;
};

}  // namespace shipscan::native
