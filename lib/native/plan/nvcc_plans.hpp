// Plans for the wrappers that nvcc puts in the place of its extended lambdas. Paths name the captures, as for any
// lambda.
#pragma once

#include "native/plan/known_template.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

[[nodiscard]] Plan device_lambda_plan(const KnownTemplate& wrapper);
[[nodiscard]] Plan host_device_lambda_plan(const KnownTemplate& wrapper);

}  // namespace shipscan::native
