#include <shipscan/report.hpp>

#include <algorithm>
#include <utility>

#include "core/contributors.hpp"

namespace shipscan {

Report::Report(std::string serializer, SizeNode tree, std::vector<Finding> findings, std::vector<Finding> silenced,
               Subject subject)
    : serializer_(std::move(serializer)),
      tree_(std::make_shared<const SizeNode>(std::move(tree))),
      findings_(std::move(findings)),
      silenced_(std::move(silenced)),
      subject_(subject) {
  std::ranges::stable_sort(findings_, {}, &Finding::severity);
}

Report Report::with_findings(std::vector<Finding> findings, std::vector<Finding> silenced) const {
  Report other(serializer_, {}, std::move(findings), std::move(silenced), subject_);
  other.tree_ = tree_;
  other.checked_ = checked_;
  return other;
}

Report Report::with_checked(Checked checked) const {
  Report other = *this;
  other.checked_ = std::move(checked);
  return other;
}

bool Report::ok() const {
  return std::ranges::none_of(findings_, [](const Finding& finding) { return finding.severity == Severity::error; });
}

std::vector<Contributor> Report::largest(std::size_t limit) const { return core::largest(*tree_, limit); }

}  // namespace shipscan
