// The text form, for writers that need more say in it than Report::to_text() gives.
#pragma once

#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>

namespace shipscan::report {

struct TextStyle {
  bool colour = false;
  std::size_t rows = 8;  ///< The most contributors to list.
};

/// As a verdict gives them: each value that was left out counts as one finding.
struct Counts {
  std::uint64_t errors = 0;
  std::uint64_t warnings = 0;
  std::uint64_t left_out = 0;  ///< Among those.

  [[nodiscard]] std::uint64_t all() const { return errors + warnings; }
};

[[nodiscard]] Counts counts_of(std::span<const Finding> findings);

/// Whether `out` is a standard stream on a terminal, and NO_COLOR is not set.
[[nodiscard]] bool wants_colour(const std::ostream& out);

[[nodiscard]] std::string text_of(const Report& report, const TextStyle& style);

/// Each finding, after an empty line.
[[nodiscard]] std::string text_of(std::span<const Finding> findings, const TextStyle& style);

}  // namespace shipscan::report
