// Questions about everything that a value of some type holds.
#pragma once

#include "native/plan/plan.hpp"

namespace shipscan::native {

/// Whether the test holds for the type, or for one that it holds in place or as an element. Pointers are not followed,
/// and plain types are not asked about.
[[nodiscard]] bool any_part(const Plan& whole, bool (*test)(const Plan& part));

/// Whether unpack() may finish such a value only after it has read everything else.
[[nodiscard]] bool is_completed_late(const Plan& plan);

}  // namespace shipscan::native
