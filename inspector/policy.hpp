// The options that hold for a report however it was made: by a reader, by Python, or on an earlier day.
#pragma once

#include <shipscan/report.hpp>

#include <optional>
#include <vector>

#include "arguments.hpp"
#include "core/path.hpp"

namespace shipscan::inspector {

class Policy {
 public:
  /// Throws UsageError if something to silence is neither a code nor a path. `arguments` must outlive the Policy.
  explicit Policy(const Arguments& arguments);

  /// Applies --max-bytes, --silence and --no-source.
  [[nodiscard]] Report apply(const Report& report) const;

  /// The same without --max-bytes.
  [[nodiscard]] Report filter(const Report& report) const { return filter(report, report.findings()); }

  /// The paths that --silence names.
  [[nodiscard]] const std::vector<core::PathPattern>& paths() const { return paths_; }

 private:
  [[nodiscard]] Report filter(const Report& report, std::vector<Finding> findings) const;
  [[nodiscard]] bool silences(const Finding& finding, const std::string& root) const;

  const Arguments* arguments_;
  std::vector<Code> codes_;
  std::vector<core::PathPattern> paths_;
};

/// The error for a payload that is larger than `budget`, if it is.
[[nodiscard]] std::optional<Finding> over_budget(const Report& report, std::optional<std::uint64_t> budget);

/// A `payload-too-large` error at the report's root.
[[nodiscard]] Finding too_large(const Report& report, std::string message, std::string help);

}  // namespace shipscan::inspector
