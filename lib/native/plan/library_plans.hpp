// Plans for the values of other libraries that training code is full of. A new one is a function and a row.
#pragma once

#include <optional>

#include "native/dwarf/die.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

/// Nothing for any other class, and for one whose layout is not the expected one: that is then read member by member.
[[nodiscard]] std::optional<Plan> library_plan(Planner& planner, const dwarf::Die& type, Hint hint);

}  // namespace shipscan::native
