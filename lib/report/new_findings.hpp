// Which findings one report has and another lacks.
#pragma once

#include <shipscan/report.hpp>

#include <vector>

namespace shipscan::report {

/// Findings are the same if their codes are, and their paths below the root. What a report has left out is matched by
/// its number: it accounts for as many findings as it stands for, at the paths that it covers.
[[nodiscard]] std::vector<Finding> only_in(const Report& report, const Report& other, bool silenced_counts);

}  // namespace shipscan::report
