// Reports pointers that lead to no object.
#pragma once

#include <cstdint>

#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/walk/problems.hpp"
#include "native/walk/task_stack.hpp"
#include "native/walk/value.hpp"

namespace shipscan::native {

/// An owner that leads to no object is not alive, and so neither is the whole that holds it. The rest of that is
/// garbage, whose words could lead anywhere, even into memory that the walk allocates and frees. So the forms that take
/// an `owner` also abandon it.
class DeadMemory {
 public:
  DeadMemory(core::Recorder& recorder, host::MemoryProbe& memory, TaskStack& tasks)
      : recorder_(recorder), memory_(memory), tasks_(tasks) {}

  [[nodiscard]] std::uint64_t count() const { return count_; }

  void report(const char* detail) {
    ++count_;
    recorder_.report(problems::dangling(detail));
  }

  void report(const Value& owner, const char* detail) {
    report(detail);
    tasks_.abandon(owner.floor);
  }

  /// It may be a GPU's memory, which is alive.
  void report_unreadable(abi::Address address) {
    if (const auto device = memory_.device_memory(address)) return recorder_.report(problems::device_pointer(*device));
    report("not mapped");
  }

  void report_unreadable(const Value& owner, abi::Address address) {
    const std::uint64_t before = count_;
    report_unreadable(address);
    if (count_ != before) tasks_.abandon(owner.floor);
  }

 private:
  core::Recorder& recorder_;
  host::MemoryProbe& memory_;
  TaskStack& tasks_;
  std::uint64_t count_ = 0;
};

}  // namespace shipscan::native
