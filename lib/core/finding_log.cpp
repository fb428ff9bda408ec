#include "core/finding_log.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/own_files.hpp"

namespace shipscan::core {
namespace {

std::string or_else(const std::string& text, std::string_view fallback) {
  return text.empty() ? std::string(fallback) : text;
}

bool is_element(const std::string& segment) { return segment.starts_with('['); }

}  // namespace

FindingLog::FindingLog(const Options& options) : source_lines_(options.source_lines) {
  for (const std::string& name : options.silence_codes) {
    const std::optional<Code> code = code_named(name);
    if (!code) {
      throw std::invalid_argument("shipscan: \"" + name + "\" in silence_codes is not a code such as large-capture");
    }
    silenced_codes_.push_back(*code);
  }
  for (const std::string& path : options.silence_paths) silenced_paths_.emplace_back(path);
}

bool FindingLog::is_silenced(const Place& place, Code code) const {
  return std::ranges::count(silenced_codes_, code) != 0 ||
         std::ranges::any_of(silenced_paths_, [&](const PathPattern& path) { return path.covers(place.segments); });
}

void FindingLog::add(const Place& place, const Problem& problem) {
  const CodeInfo& code = info(problem.code);
  const bool inside_library = place.inner_type != nullptr;
  const bool silenced = is_silenced(place, problem.code);
  const std::string_view group = inside_library && code.severity == Severity::error ? "library" : code.name;

  const auto [index, added] = by_key_.try_emplace({place.key, silenced, group}, entries_.size());
  if (added) {
    Entry& entry = entries_.emplace_back();
    entry.place = place;
    entry.problem = problem;
    entry.silenced = silenced;
  }
  Entry& entry = entries_[index->second];
  if (!inside_library || place.segments != entry.latest) count_value(entry, place);
  if (inside_library) add_inner_cause(entry, place, problem);
  if (problem.code < entry.problem.code) entry.problem = problem;
  if (problem.code == entry.problem.code && problem.detail != entry.problem.detail) entry.problem.detail.clear();
}

void FindingLog::count_value(Entry& entry, const Place& place) {
  ++entry.count;
  entry.latest = place.segments;
  std::vector<std::string>& shown = entry.place.segments;
  const auto alike = [](const std::string& a, const std::string& b) {
    return a == b || (is_element(a) && is_element(b));
  };
  if (!std::ranges::equal(shown, place.segments, alike)) {
    entry.in_chain = true;
    if (place.segments.size() < shown.size()) entry.place = place;
    return;
  }
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if (shown[i] != place.segments[i]) shown[i] = kAnyElement;
  }
}

void FindingLog::add_inner_cause(Entry& entry, const Place& place, const Problem& problem) {
  constexpr std::size_t kMostCauses = 5;
  std::string cause = "holds " + place.inner_type->name;
  if (!place.inner_path.empty()) cause += " in " + place.inner_path;
  cause += " (" + std::string(info(problem.code).name) + ")";
  if (std::ranges::count(entry.inner_causes, cause) != 0) return;
  // The cause that gives the finding its code leads the list.
  entry.inner_causes.insert(problem.code < entry.problem.code ? entry.inner_causes.begin() : entry.inner_causes.end(),
                            std::move(cause));
  if (entry.inner_causes.size() > kMostCauses) {
    entry.inner_causes.pop_back();
    entry.more_causes = true;
  }
}

std::vector<Finding> FindingLog::findings(bool silenced) const {
  std::vector<Finding> found;
  for (const Entry& entry : entries_) {
    if (entry.silenced == silenced) found.push_back(finding_for(entry));
  }
  return found;
}

Finding FindingLog::finding_for(const Entry& entry) const {
  const CodeInfo& code = info(entry.problem.code);
  const Place& place = entry.place;
  Finding finding;
  finding.code = code.code;
  finding.severity = code.severity;
  finding.path = join_segments(place.segments);
  finding.type = place.type->name;
  finding.detail = entry.problem.detail;
  finding.message = or_else(entry.problem.message, code.message);
  finding.help = or_else(entry.problem.help, code.help);
  finding.count = entry.count;
  finding.notes = entry.inner_causes;
  if (entry.more_causes) finding.notes.emplace_back("holds more that cannot travel");
  if (entry.in_chain) finding.notes.emplace_back("the same member fails further along this recursive structure");

  if (place.location != nullptr) {
    Location location = *place.location;
    if (!source_lines_) {
      location.source.clear();
    } else if (location.source.empty()) {
      location.source = read_source_line(location.file, location.line);
    }
    finding.location = std::move(location);
  }
  if (const Location* first = place.entry; first != place.location) {
    finding.notes.push_back("`" + first->name + "` " + first->remark + " at " + display_path(first->file) + ":" +
                            std::to_string(first->line));
  }
  return finding;
}

}  // namespace shipscan::core
