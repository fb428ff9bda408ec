// What a walk has left to do. It stands in for the machine's stack, so the depth of the data costs none of that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "core/labels.hpp"
#include "native/abi/libstdcxx.hpp"
#include "native/plan/adapter.hpp"
#include "native/walk/sweep.hpp"
#include "native/walk/value.hpp"

namespace shipscan::native {

/// Each does one step at a time, and may push others.
namespace task {

/// Leaves the recorder's current value.
struct Leave {};

/// Lies below all the tasks that a guess leads to.
struct EndGuess {};

struct Fields {
  Value record;
  std::size_t next = 0;
};

struct Elements {
  const Plan* element;
  const core::Edge* edge;
  const shape::Container* container = nullptr;  ///< A standard one, whose blocks `cursor` gives.
  std::optional<abi::BlockCursor> cursor{};
  std::vector<abi::Block> listed{};  ///< A collection's blocks that are yet to come, the last first.
  abi::Address at = 0;
  std::uint64_t left = 0;  ///< In the current block.
  const Overlap* overlap = nullptr;
  std::uint64_t position = 0;
  bool is_map = false;
  bool few_keys = false;
  Route route{ReachedBy::owner};
  StackDepth floor = 0;                   ///< Of the elements,
  StackDepth owner_floor = 0;             ///< and of the container.
  std::optional<Sweep>* sweep = nullptr;  ///< Once it has been asked for.
};

struct Parts {
  std::vector<AdaptedPart> parts;
  std::size_t next = 0;
};

/// Links of a deep structure, taken in turn instead of one inside the other.
struct Chain {
  const core::Edge* edge;
  std::vector<Value> links;
};

}  // namespace task

class TaskStack {
 public:
  using Task = std::variant<task::Leave, task::EndGuess, Value, task::Fields, task::Elements, task::Parts, task::Chain>;

  [[nodiscard]] bool empty() const { return tasks_.empty(); }
  [[nodiscard]] StackDepth depth() const { return static_cast<StackDepth>(tasks_.size()); }

  /// It stays in place while it pushes others.
  [[nodiscard]] Task& top() { return tasks_.back(); }

  template <typename Kind>
  void push(Kind&& task) {
    tasks_.emplace_back(std::forward<Kind>(task));
  }
  void pop() { tasks_.pop_back(); }

  /// Has the target of a pointer walked, which was reached through `edge`.
  void schedule(Value target, const core::Edge& edge);

  /// The next link of the chain on top, which ends if there is none.
  [[nodiscard]] std::optional<Value> next_link(task::Chain& chain);

  /// Call it before visiting a value that has been scheduled.
  void begin(const Value& value) {
    if (value.guessed && !std::exchange(in_guess_, true)) push(task::EndGuess{});
  }
  void end_guess() { in_guess_ = false; }

  /// Whether the current value lies behind a pointer that has been reported, and may be anything.
  [[nodiscard]] bool in_guess() const { return in_guess_; }

  /// Leaves the tasks from `floor` up with nothing to do but end.
  void abandon(StackDepth floor);

 private:
  std::deque<Task> tasks_;
  std::vector<task::Chain*> chains_;
  bool in_guess_ = false;
};

}  // namespace shipscan::native
