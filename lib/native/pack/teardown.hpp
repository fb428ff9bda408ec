// Destroys objects by their plans. Compilers inline most destructors away, so there is none to call: the standard
// library's members are released here, and a class's own destructor does not run.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "host/memory_probe.hpp"
#include "native/abi/allocation.hpp"
#include "native/pack/steps.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

class Teardown {
 public:
  explicit Teardown(Planner& planner) : planner_(&planner) {}

  void add(const Plan& plan, abi::Address at, std::uint64_t count);

  /// Returns false, and releases nothing, if a thread that one of the objects has started may still be using them.
  [[nodiscard]] bool run();

 private:
  struct Values {
    const Steps* steps;
    const Step* step;  // In place of `steps`, one of them.
    abi::Address at;
    std::uint64_t count;
    std::size_t stride;
  };
  struct Memory {
    abi::Address at;
    std::size_t alignment;
    abi::Allocator allocator = abi::Allocator::standard;
  };

  void visit(const Step& step, abi::Address at);
  void visit_container(const shape::Container& container, abi::Address at);
  void visit_collection(const shape::Collection& collection, abi::Address at);
  void visit_unique(const Plan& target, abi::Address address);
  static void destroy(const Step& step, abi::Address at);

  Planner* planner_;
  host::MemoryProbe probe_;
  StepCache steps_;
  std::vector<Values> open_;
  bool has_thread_ = false;

  // Nothing is released until all has been read, and no memory until all destructors have run.
  std::vector<std::pair<const Step*, abi::Address>> objects_;
  std::vector<std::pair<const detail::Collection*, abi::Address>> collections_;  // Each before those in it.
  std::vector<Memory> memory_;
};

}  // namespace shipscan::native
