// What changed between two reports on one payload.
#pragma once

#include <shipscan/report.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "report/text.hpp"

namespace shipscan::report {

struct Change {
  std::string path;
  std::string type;
  std::uint64_t old_bytes = 0;  ///< 0 for a part that was added.
  std::uint64_t new_bytes = 0;  ///< 0 for one that was removed.
};

struct Diff {
  std::uint64_t old_bytes = 0;
  std::uint64_t new_bytes = 0;
  std::vector<Change> changes;    ///< Disjoint, biggest change first. Together they make up the whole change.
  std::vector<Finding> findings;  ///< Those that only the new report has.
  std::vector<Finding> fixed;     ///< Those that only the old one has.

  /// Whether there is no new error.
  [[nodiscard]] bool ok() const;
};

/// Paths are matched below the root, whose name may differ.
[[nodiscard]] Diff diff_of(const Report& before, const Report& after);

[[nodiscard]] std::string text_of(const Diff& diff, const TextStyle& style);
[[nodiscard]] std::string json_text_of(const Diff& diff);

}  // namespace shipscan::report
