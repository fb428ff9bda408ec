// shipscan._walker.Result: a Report as Python reads and amends it.
#pragma once

#include <nanobind/nanobind.h>

namespace shipscan::python {

void bind_result(nanobind::module_& module);

}  // namespace shipscan::python
