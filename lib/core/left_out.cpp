#include "core/left_out.hpp"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "core/path.hpp"
#include "core/units.hpp"

namespace shipscan::core {
namespace {

constexpr std::size_t kMostGroups = 8;

// Whether they differ in one name at most, and in any number of positions.
bool are_similar(std::span<const std::string> pattern, std::span<const std::string> path) {
  if (pattern.size() != path.size()) return false;
  int names = 0;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (is_element(pattern[i]) != is_element(path[i])) return false;
    if (pattern[i] != path[i] && (!is_element(path[i]) || path[i].starts_with("['"))) ++names;
  }
  return names <= 1;
}

void widen(std::vector<std::string>& pattern, std::span<const std::string> path) {
  std::size_t i = 0;
  for (; i < std::min(pattern.size(), path.size()) && is_element(pattern[i]) == is_element(path[i]); ++i) {
    if (pattern[i] != path[i]) pattern[i] = is_element(path[i]) ? kAnyElement : kAnyName;
  }
  pattern.resize(i);
}

}  // namespace

void set_left_out(Finding& finding, std::uint64_t count) {
  finding.message = "the report has no room for " + format_count(count, "more value") + " with this code";
  finding.help = "fix the ones that are listed, and inspect again";
  finding.count = count;
  finding.left_out = true;
}

void LeftOut::add(const Place& place) {
  if (place.inner_type != nullptr && place.segments == latest_) return;  // One more cause in a library's object.
  latest_ = place.segments;
  auto group = std::ranges::find_if(groups_, [&](const Group& each) { return are_similar(each.pattern, latest_); });
  if (group == groups_.end()) {
    if (groups_.size() < kMostGroups) return groups_.push_back({latest_, place.type->name, 1});
    --group;
  }
  widen(group->pattern, latest_);
  if (group->type != place.type->name) group->type.clear();
  ++group->count;
}

std::vector<Finding> LeftOut::findings(Code code) const {
  std::vector<Finding> found;
  for (const Group& group : groups_) {
    Finding finding;
    finding.code = code;
    finding.severity = info(code).severity;
    finding.path = join_segments(group.pattern);
    finding.type = group.type;
    set_left_out(finding, group.count);
    found.push_back(std::move(finding));
  }
  return found;
}

}  // namespace shipscan::core
