#include "policy.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/codes.hpp"
#include "core/units.hpp"

namespace shipscan::inspector {

using core::format_bytes;

Policy::Policy(const Arguments& arguments) : arguments_(&arguments) {
  for (const std::string& text : arguments.silence) {
    const bool like_a_code = text.find('-') != std::string::npos && text.find_first_of(".[") == std::string::npos;
    if (const std::optional<Code> code = core::code_named(text)) {
      codes_.push_back(*code);
    } else if (like_a_code || core::split_path(text).empty()) {
      throw UsageError("--silence: '" + text + "' is neither a code that `shipscan explain` lists nor a path");
    } else {
      paths_.emplace_back(text);
    }
  }
}

Report Policy::apply(const Report& report) const {
  std::vector<Finding> findings = report.findings();
  if (std::optional<Finding> excess = over_budget(report, arguments_->max_bytes))
    findings.push_back(std::move(*excess));
  return filter(report, std::move(findings));
}

Report Policy::filter(const Report& report, std::vector<Finding> findings) const {
  const std::string root = report.subject() == Report::Subject::source ? "" : report.tree().name;
  std::vector<Finding> standing;
  std::vector<Finding> silenced = report.silenced();
  for (Finding& finding : findings) {
    (silences(finding, root) ? silenced : standing).push_back(std::move(finding));
  }
  for (std::vector<Finding>* list : {&standing, &silenced}) {
    for (Finding& finding : *list) {
      if (finding.location && !arguments_->source_lines) finding.location->source.clear();
    }
  }
  return report.with_findings(std::move(standing), std::move(silenced));
}

bool Policy::silences(const Finding& finding, const std::string& root) const {
  const std::vector<std::string> whole = core::split_path(finding.path);
  // A root that is named after a file may have dots of its own.
  const bool dotted = root.find('.') != std::string::npos && finding.path.starts_with(root);
  const std::vector<std::string> below = dotted ? core::split_path("root" + finding.path.substr(root.size())) : whole;
  return std::ranges::count(codes_, finding.code) != 0 || std::ranges::any_of(paths_, [&](const auto& pattern) {
           return pattern.covers(whole) || pattern.covers(below);
         });
}

Finding too_large(const Report& report, std::string message, std::string help) {
  return {Code::payload_too_large,
          Severity::error,
          report.tree().name,
          report.tree().type,
          format_bytes(report.total_bytes()),
          std::move(message),
          std::move(help),
          std::nullopt,
          1,
          {}};
}

std::optional<Finding> over_budget(const Report& report, std::optional<std::uint64_t> budget) {
  if (!budget || report.total_bytes() <= *budget) return std::nullopt;
  const Contributor top = report.largest(1).at(0);
  const std::string excess = format_bytes(report.total_bytes() - *budget);
  return too_large(report, "the payload is " + excess + " over its budget of " + format_bytes(*budget),
                   "start with " + top.path + " (" + format_bytes(top.bytes) + "), or raise --max-bytes");
}

}  // namespace shipscan::inspector
