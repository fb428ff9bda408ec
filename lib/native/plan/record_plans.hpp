// Plans for classes, closures and unions that are read member by member.
#pragma once

#include <cstddef>
#include <vector>

#include "native/dwarf/die.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

/// The remark on a capture's location.
inline constexpr std::string_view kCaptured = "is captured";

[[nodiscard]] Plan record_plan(Planner& planner, const dwarf::Die& type, Hint hint);

/// A record of `size` bytes that consists of `fields`.
[[nodiscard]] Plan plan_of_fields(const std::vector<Field>& fields, std::size_t size);

}  // namespace shipscan::native
