// Each command returns its exit status, or throws an exception whose what() is the one line to print.
#pragma once

#include <shipscan/report.hpp>

#include <span>
#include <string>
#include <string_view>

#include "arguments.hpp"

namespace shipscan::inspector {

inline constexpr int kClean = 0;
inline constexpr int kErrorsFound = 1;
inline constexpr int kCouldNotCheck = 2;

int check(const Arguments& arguments);
int lint(const Arguments& arguments);
int run(const Arguments& arguments);
int size(const Arguments& arguments);
int diff(const Arguments& arguments);
int doctor(const Arguments& arguments);
int explain(const Arguments& arguments);

/// The report on a saved payload, or the one that a JSON file holds.
[[nodiscard]] Report report_on_file(const std::string& path);

[[nodiscard]] std::span<const Command> commands();
[[nodiscard]] std::string overview();
[[nodiscard]] std::string_view version();

}  // namespace shipscan::inspector
