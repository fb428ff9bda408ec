// Reports the integers that are named as descriptors and are open now, each once.
#pragma once

#include <cstddef>
#include <unordered_set>

#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

class DescriptorCheck {
 public:
  DescriptorCheck(core::Recorder& recorder, host::MemoryProbe& memory) : recorder_(recorder), memory_(memory) {}

  /// `plan` is a shape::Descriptor.
  void check(const Plan& plan, abi::Address at);

  /// For an integer, or a container of them, that was first reached under a name that said nothing of descriptors.
  void check_again(const Plan& plan, abi::Address at);

  [[nodiscard]] std::size_t reported() const { return reported_.size(); }

 private:
  core::Recorder& recorder_;
  host::MemoryProbe& memory_;
  std::unordered_set<abi::Address> reported_;
};

}  // namespace shipscan::native
