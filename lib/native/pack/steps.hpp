// A plan, flattened: nested classes are dissolved and neighbouring plain bytes joined. Writing, reading and tearing
// down all go through the same steps, in the same order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "native/plan/plan.hpp"

namespace shipscan::native {

struct Step;
using Steps = std::vector<Step>;

struct Step {
  /// No switch over these has a default, and the build makes a missing case an error.
  enum class Kind : std::uint8_t {
    bytes,
    string,
    container,
    collection,
    view,
    array,
    choice,
    code,
    pointer,  ///< Any but a unique one.
    unique,
    shared,
    erased,
    text,
    coded,
    rebuilt,
    adapted,
    virtual_bases,
    declared,  ///< Nothing is on the wire for this and the next two.
    handle,
    refused,
  };

  Kind kind;
  bool guarded;  ///< It is in a class whose destructor someone wrote.
  std::size_t offset;
  std::size_t size;    ///< Of the bytes, or of a string's characters.
  std::size_t holder;  ///< The offset of the class that it is a member of.
  const Plan* plan;
  mutable const Steps* inner = nullptr;  ///< Of the elements or the target, once they have been needed.

  template <typename Shape>
  [[nodiscard]] const Shape& shape() const {
    return *plan->as<Shape>();
  }
};

class StepCache {
 public:
  /// A base's steps leave its virtual bases to the complete object.
  [[nodiscard]] const Steps& of(const Plan& plan, bool as_base = false);

  /// `plan` must be the same at every call for one step.
  [[nodiscard]] const Steps& inside(const Step& step, const Plan& plan) {
    if (step.inner == nullptr) step.inner = &of(plan);
    return *step.inner;
  }

 private:
  std::map<std::pair<const Plan*, bool>, Steps> steps_;
};

/// The alternative in use, or null.
[[nodiscard]] const Field* chosen(const shape::Choice& choice, abi::Address at);

/// Where a virtual base of the live object at `object` lies.
[[nodiscard]] abi::Address virtual_base_of(abi::Address object, const shape::Record::VirtualBase& base);

}  // namespace shipscan::native
