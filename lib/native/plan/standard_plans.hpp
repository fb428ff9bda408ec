// Plans for the standard library's containers, smart pointers and other holders.
#pragma once

#include <optional>

#include "native/dwarf/die.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

/// Nothing if `type` is not one of them. One that is laid out in an unknown way gets a refused plan.
[[nodiscard]] std::optional<Plan> standard_plan(Planner& planner, const dwarf::Die& type, Hint hint);

}  // namespace shipscan::native
