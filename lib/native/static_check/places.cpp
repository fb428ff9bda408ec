#include "native/static_check/places.hpp"

#include <algorithm>
#include <string>

#include "core/finding_log.hpp"
#include "core/own_files.hpp"
#include "core/path.hpp"
#include "core/units.hpp"

namespace shipscan::static_check {
namespace {

std::string note_on_ways(std::uint64_t ways, std::size_t roots) {
  std::string note = "reached in " + core::format_count(ways) + (ways == kMostWays ? " or more ways" : " ways");
  if (roots > 1) note += ", from " + core::format_count(roots) + " of the checked types";
  return note + "; the path is the most direct one";
}

}  // namespace

void Places::add(const Link& root, const MemberFinding& found, std::uint64_t ways, Distance distance,
                 const std::function<Way()>& way) {
  Entry& entry = entries_[found.place];
  // Several units can describe one root, and its ways must not be counted for each.
  entry.latest_ways = (entry.latest_root == &root ? entry.latest_ways : 0) + ways;
  entry.latest_root = &root;
  std::uint64_t& counted = entry.ways_by_root[root.type->name];
  counted = std::max(counted, entry.latest_ways);

  distance.suppositions += found.supposed.size();
  distance.names += found.tail.size();
  const Rank rank{found.finding.severity, found.if_live || distance.suppositions > 0, distance, added_++};
  if (entry.found != nullptr && entry.rank < rank) return;
  entry.found = &found;
  entry.way = way();
  entry.rank = rank;
}

void Places::remove_those_in(const Places& others) {
  for (const auto& [place, entry] : others.entries_) entries_.erase(place);
}

std::vector<Finding> Places::findings() const {
  std::map<Rank, const Entry*> ranked;
  for (const auto& [place, entry] : entries_) ranked.emplace(entry.rank, &entry);
  std::vector<Finding> findings;
  findings.reserve(ranked.size());
  for (const auto& [rank, entry] : ranked) findings.push_back(finding_for(*entry));
  return findings;
}

Finding Places::finding_for(const Entry& entry) const {
  const MemberFinding& found = *entry.found;
  std::vector<core::Step> steps;
  const core::Type* supposed = nullptr;
  for (const Link* link : entry.way) {
    if (link->edge != nullptr) steps.push_back(link->step());
    if (link->supposed != nullptr) supposed = link->supposed;
  }
  if (!found.supposed.empty()) supposed = found.supposed.back();
  core::Place place = core::place_of(steps);
  place.segments.insert(place.segments.end(), found.tail.begin(), found.tail.end());

  Finding finding = found.finding;
  finding.path = core::join_segments(place.segments);
  if (place.location != nullptr) {
    finding.location = *place.location;
    finding.location->source = core::read_source_line(place.location->file, place.location->line);
  }
  finding.count = 0;
  for (const auto& [root, ways] : entry.ways_by_root) finding.count += std::max<std::uint64_t>(ways, 1);
  finding.count = std::min(finding.count, kMostWays);

  std::vector<std::string>& notes = finding.notes;
  if (supposed != nullptr) notes.push_back("through the derived class " + supposed->name);
  if (found.if_live) {
    notes.emplace_back(
        "only a run can tell whether it is null or closed when shipped; if it always is, silence its path");
  }
  if (place.entry != place.location) notes.push_back(core::note_on(*place.entry));
  const std::string& name = steps.front().edge->name;
  const std::string& type = steps.front().type->name;
  if (several_roots_ && type != name) {
    notes.push_back("`" + name + "` is " + (type.starts_with("lambda") ? "the " : "") + type);
  }
  if (finding.count > 1) notes.push_back(note_on_ways(finding.count, entry.ways_by_root.size()));
  return finding;
}

}  // namespace shipscan::static_check
