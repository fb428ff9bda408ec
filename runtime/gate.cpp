#include "runtime/gate.hpp"

#include <algorithm>
#include <iostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/finding_log.hpp"
#include "native/inspect.hpp"
#include "native/pack/pack.hpp"
#include "runtime/receivers.hpp"

namespace shipscan::runtime {
namespace {

core::Place place_at(const std::string& name, const core::Type& type, const Location* location) {
  return {.segments = {name},
          .key = name,
          .chain_key = name,
          .type = &type,
          .inner_path = {},
          .location = location,
          .entry = location};
}

Report with_findings(const Report& report, const core::FindingLog& log) {
  const auto joined = [&log](std::vector<Finding> findings, bool silenced) {
    for (Finding& finding : log.findings(silenced)) findings.push_back(std::move(finding));
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
  };
  return {report.serializer(), report.tree(), joined(report.findings(), false), joined(report.silenced(), true)};
}

void print_new_warnings(const Report& report) {
  static auto* const printed = new std::set<std::pair<Code, std::string>>;  // Launches take turns.
  std::vector<Finding> fresh;
  for (const Finding& finding : report.findings()) {
    if (printed->emplace(finding.code, finding.path).second) fresh.push_back(finding);
  }
  if (!fresh.empty()) std::cerr << Report(report.serializer(), report.tree(), std::move(fresh), report.silenced());
}

}  // namespace

Cleared pass_gate(const volatile void* task, detail::Anchor type, const Options& options,
                  std::span<const RankFacts> ranks, const native::Globals& globals) {
  check_builds(ranks);
  check_cuda(ranks);
  const native::Receiver receiver = receiver_of(ranks);
  native::Inspected inspected = native::inspect_object(task, type, options, receiver);

  core::FindingLog log(options);
  for (const core::Problem& problem : node_problems(ranks, inspected.report.total_bytes())) {
    log.add(place_at(inspected.report.tree().name, inspected.root->type, nullptr), problem);
  }
  for (const native::Global* global : globals.changed()) {
    if (inspected.manifest.claims.holds(global->at, *global->plan)) continue;  // A copy travels.
    log.add(place_at(global->name, global->plan->type, &global->location),
            {Code::global_changed, "this global has changed since shipscan::init, and the workers will not see that",
             "capture its value in the task, or set it before shipscan::init"});
  }
  inspected.report = with_findings(inspected.report, log);

  Cleared cleared{{}, !receiver.lacks_gpu};
  native::pack(inspected, cleared.task);
  print_new_warnings(inspected.report);
  return cleared;
}

}  // namespace shipscan::runtime
