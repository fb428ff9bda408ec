// SARIF 2.1.0, which code scanning services and editors read.
#pragma once

#include <shipscan/report.hpp>

#include <string>
#include <string_view>

namespace shipscan::report {

/// A finding with no source line is placed in `subject`, the file that was checked. Paths below the current folder are
/// written relative to it.
[[nodiscard]] std::string sarif_of(const Report& report, const std::string& subject, std::string_view version);

}  // namespace shipscan::report
