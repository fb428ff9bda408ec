// Turns one debug entry into a plan.
#pragma once

#include "native/dwarf/die.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

/// Use Planner::plan_of(), which caches this.
[[nodiscard]] const Plan* make_plan(Planner& planner, const dwarf::Die& type, Hint hint);

/// A pointer to `target`, which is one word at the start of the value.
[[nodiscard]] Plan pointer_plan(Planner& planner, shape::Pointer::Kind kind, const dwarf::Die& target, Hint hint);

/// The hint for the elements of an array or a container that has this one.
[[nodiscard]] Hint element_hint(Hint hint);

}  // namespace shipscan::native
