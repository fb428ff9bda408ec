// Scripts are checked by the Python package, in the interpreter that they would run in.
#pragma once

#include <shipscan/report.hpp>

#include "arguments.hpp"

namespace shipscan::inspector {

/// Checks the script or module that the operands name. Nothing if Python could not, and has said why.
[[nodiscard]] std::optional<Report> check_in_python(const Arguments& arguments);

}  // namespace shipscan::inspector
