// shipscan diff
#include "report/diff.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "core/units.hpp"
#include "output.hpp"
#include "policy.hpp"
#include "report/html.hpp"
#include "report/sarif.hpp"

namespace shipscan::inspector {
namespace {

using core::format_bytes;

std::optional<Finding> grew_too_much(const Report& after, const report::Diff& diff,
                                     const std::optional<Growth>& limit) {
  if (!limit || diff.new_bytes <= diff.old_bytes) return std::nullopt;
  const std::uint64_t growth = diff.new_bytes - diff.old_bytes;
  const std::uint64_t allowed = limit->allowance(diff.old_bytes);
  if (growth <= allowed) return std::nullopt;
  const report::Change& top =
      *std::ranges::find_if(diff.changes, [](const report::Change& each) { return each.new_bytes > each.old_bytes; });
  return too_large(
      after, "the payload grew by " + format_bytes(growth) + ", and may grow by " + format_bytes(allowed),
      "start with " + top.path + " (+" + format_bytes(top.new_bytes - top.old_bytes) + "), or raise --max-growth");
}

}  // namespace

int diff(const Arguments& arguments) {
  if (arguments.operands.size() != 2) throw UsageError("diff needs two files, folders or reports: the old and the new");
  const Policy policy(arguments);
  const Report before = policy.filter(report_on_file(arguments.operands[0]));
  const Report after = policy.filter(report_on_file(arguments.operands[1]));
  report::Diff diff = report::diff_of(before, after);

  // A limit fails the job even if the old payload was over it too.
  for (const auto& excess :
       {grew_too_much(after, diff, arguments.max_growth), over_budget(after, arguments.max_bytes)}) {
    if (excess) diff.findings.insert(diff.findings.begin(), *excess);
  }
  const Report news = after.with_findings(diff.findings, {});
  return deliver(
      arguments,
      {diff.ok(), [&](const report::TextStyle& style) { return text_of(diff, style); },
       [&] { return json_text_of(diff); },
       [&] { return report::html_page(news.to_json(), text_of(diff, {false, arguments.rows}), json_text_of(diff)); },
       [&] { return report::sarif_of(news, arguments.operands[1], version()); }});
}

}  // namespace shipscan::inspector
