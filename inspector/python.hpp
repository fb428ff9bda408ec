// Scripts and source are checked by the Python package, in the interpreter that they would run in.
#pragma once

#include <shipscan/report.hpp>

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace shipscan::inspector {

/// Checks the script or module that the operands name. Nothing if Python could not, and has said why.
[[nodiscard]] std::optional<Report> check_in_python(const Arguments& arguments);

struct Linted {
  Report report;
  bool whole = true;  ///< False if Python has named files that it could not read or parse.
};

/// Reads the source at these paths. Nothing if Python could not, and has said why.
[[nodiscard]] std::optional<Linted> lint_in_python(const Arguments& arguments, const std::vector<std::string>& paths);

}  // namespace shipscan::inspector
