#include "report/new_findings.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/left_out.hpp"
#include "core/own_files.hpp"
#include "core/path.hpp"
#include "platform/path.hpp"

namespace shipscan::report {
namespace {

struct Candidate {
  const Finding* finding;
  std::string path;         // With the same root and spelling in every report.
  std::uint64_t unmatched;  // How many of its values the other report has not accounted for.
};

std::string respelled(const std::string& path) {
  std::string same;
  for (const std::string& segment : core::split_path(path)) core::append_segment(same, core::as_index(segment));
  return same.empty() ? path : same;
}

bool is_on_source(const Report& report) { return report.subject() == Report::Subject::source; }

void add_candidates(std::vector<Candidate>& all, const std::vector<Finding>& findings, const Report& report) {
  const std::string& root = report.tree().name;
  for (const Finding& finding : findings) {
    const std::string& path = finding.path;
    all.push_back(
        {&finding,
         respelled(!is_on_source(report) && path.starts_with(root) ? "root" + path.substr(root.size()) : path),
         std::max<std::uint64_t>(finding.count, 1)});
  }
}

void match_listed(std::vector<Candidate>& these, const std::vector<Candidate>& those) {
  std::set<std::pair<Code, std::string_view>> listed;
  for (const Candidate& each : those) {
    if (!each.finding->left_out) listed.emplace(each.finding->code, each.path);
  }
  for (Candidate& each : these) {
    if (!each.finding->left_out && listed.contains({each.finding->code, each.path})) each.unmatched = 0;
  }
}

// In source, one path may occur in many files, and several times in one, so findings are matched one to one. Edits
// move lines, so a line's text counts and its number does not.
void match_in_source(std::vector<Candidate>& these, std::vector<Candidate>& those, bool by_text) {
  using Key = std::tuple<Code, std::string, std::string, std::string>;
  const auto key_of = [by_text](const Candidate& each) {
    const Location place = each.finding->location.value_or(Location{});
    const std::string file = core::display_path(platform::path_of(place.file).lexically_normal().string());
    return Key{each.finding->code, each.path, file, by_text ? place.source : ""};
  };
  const auto is_open = [](const Candidate& each) { return each.unmatched > 0 && !each.finding->left_out; };
  std::multimap<Key, Candidate*> open;
  for (Candidate& each : those) {
    if (is_open(each)) open.emplace(key_of(each), &each);
  }
  for (Candidate& each : these) {
    const auto twin = is_open(each) ? open.find(key_of(each)) : open.end();
    if (twin == open.end()) continue;
    each.unmatched = twin->second->unmatched = 0;
    open.erase(twin);
  }
}

void match_left_out(std::vector<Candidate>& these, std::vector<Candidate>& those) {
  for (Candidate& group : these) {
    if (!group.finding->left_out || core::split_path(group.path).empty()) continue;
    const core::PathPattern pattern(group.path);
    for (Candidate& each : those) {
      const std::uint64_t both = std::min(group.unmatched, each.unmatched);
      if (both == 0 || each.finding->code != group.finding->code || !pattern.covers(core::split_path(each.path)))
        continue;
      group.unmatched -= both;
      each.unmatched -= both;
    }
  }
}

}  // namespace

std::vector<Finding> only_in(const Report& report, const Report& other, bool silenced_counts) {
  std::vector<Candidate> ours;
  std::vector<Candidate> theirs;
  add_candidates(ours, report.findings(), report);
  add_candidates(theirs, other.findings(), other);
  if (silenced_counts) add_candidates(theirs, other.silenced(), other);
  if (is_on_source(report) && is_on_source(other)) {
    for (const bool by_text : {true, false}) match_in_source(ours, theirs, by_text);
  } else {
    match_listed(ours, theirs);
    match_listed(theirs, ours);
  }
  match_left_out(ours, theirs);
  match_left_out(theirs, ours);

  std::vector<Finding> findings;
  for (const Candidate& each : ours) {
    if (each.unmatched == 0) continue;
    Finding& finding = findings.emplace_back(*each.finding);
    if (finding.left_out) core::set_left_out(finding, each.unmatched);
  }
  return findings;
}

}  // namespace shipscan::report
