// Checks a program's types from its debug info. Nothing is loaded or run.
#pragma once

#include <shipscan/report.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/path.hpp"

namespace shipscan::static_check {

/// Which types to check. With none named, all that the program passes to inspect, require, pack or launch.
struct Selection {
  std::vector<std::string> types;    ///< Names of classes or typedefs, with as many of their scopes as is wanted.
  std::vector<std::string> lambdas;  ///< "FILE:LINE".
};

/// Has one finding for each member at fault, the surest first. It is silenced if `silenced` covers every way to it.
/// Throws std::runtime_error, whose one line names the file and the cause, if there is nothing that it can check.
[[nodiscard]] Report check_program(const std::filesystem::path& file, const Selection& selection,
                                   std::span<const core::PathPattern> silenced);

}  // namespace shipscan::static_check
