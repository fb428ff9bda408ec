#include "core/finding_log.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "core/codes.hpp"
#include "core/own_files.hpp"

namespace shipscan::core {
namespace {

constexpr std::string_view kLibraryGroup = "library";

std::string or_else(const std::string& text, std::string_view fallback) {
  return text.empty() ? std::string(fallback) : text;
}

Code shown_code(const Place& place, Code code) {
  return info(code).severity == Severity::error ? place.type->blamed_as.value_or(code) : code;
}

}  // namespace

std::string note_on(const Location& location) {
  return "`" + location.name + "` " + location.remark + " at " + display_path(location.file) + ":" +
         std::to_string(location.line);
}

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
         std::ranges::any_of(silenced_paths_, [&](const PathPattern& path) {
           return path.covers(place.segments) || path.covers(place.without_internals);
         });
}

FindingLog::Key FindingLog::key_of(const Place& place, Code code) const {
  code = shown_code(place, code);
  const bool grouped = place.inner_type != nullptr && info(code).severity == Severity::error;
  return {place.key, is_silenced(place, code), grouped ? kLibraryGroup : info(code).name};
}

bool FindingLog::has(const std::string& path, Code code) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.problem.code == code && !entry.silenced && join_segments(entry.place.segments) == path;
  });
}

void FindingLog::note(const Place& place, Code code, const std::string& text) {
  const auto index = by_key_.find(key_of(place, code));
  if (index != by_key_.end()) add_note(entries_[index->second], text, false);
}

Logged FindingLog::add(const Place& place, const Problem& problem) {
  const bool inside_library = place.inner_type != nullptr;
  Key key = key_of(place, problem.code);
  auto index = by_key_.find(key);
  if (index == by_key_.end()) {
    const bool silenced = std::get<bool>(key);
    Quota& quota = quotas_[{problem.code, silenced}];
    if (quota.used == kMostFindings) {
      if (Entry* chain = chain_for(place, problem.code, silenced)) return count_value(*chain, place);
      quota.left_out.add(place);
      return {};
    }
    ++quota.used;
    index = by_key_.emplace(std::move(key), entries_.size()).first;
    Entry& entry = entries_.emplace_back();
    entry.place = place;
    entry.problem = problem;
    entry.example = index->second;
    entry.silenced = silenced;
  }
  Entry& entry = entries_[index->second];
  const Logged logged = count_value(entry, place);
  if (place.type->name != entry.place.type->name) add_note(entry, "some of them are " + place.type->name, false);
  if (inside_library) add_inner_cause(entry, place, problem);
  if (problem.code < entry.problem.code) entry.problem = problem;
  if (problem.code == entry.problem.code && problem.detail != entry.problem.detail) entry.problem.detail.clear();
  return logged;
}

// The links of a chain end up as one finding, however many ways lead to them, so they need no room.
FindingLog::Entry* FindingLog::chain_for(const Place& place, Code code, bool silenced) {
  const auto chain = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.in_chain && entry.problem.code == code && entry.silenced == silenced &&
           entry.place.chain_key == place.chain_key;
  });
  return chain != entries_.end() ? &*chain : nullptr;
}

Logged FindingLog::count_value(Entry& entry, const Place& place) {
  const Logged counted{true};
  const Logged shown_now{true, entry.silenced ? std::nullopt : std::optional(entry.example)};
  if (place.inner_type != nullptr && place.segments == entry.latest) return counted;  // One more cause in one object.
  ++entry.count;
  entry.latest = place.segments;
  std::vector<std::string>& shown = entry.place.segments;
  const auto alike = [](const std::string& a, const std::string& b) {
    return a == b || (is_element(a) && is_element(b));
  };
  if (!std::ranges::equal(shown, place.segments, alike)) {
    entry.in_chain = true;
    if (place.segments.size() >= shown.size()) return counted;
    entry.place = place;
    return shown_now;
  }
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if (shown[i] != place.segments[i]) shown[i] = kAnyElement;
  }
  return entry.count == 1 ? shown_now : counted;
}

void FindingLog::add_inner_cause(Entry& entry, const Place& place, const Problem& problem) {
  if (info(problem.code).severity != Severity::error) return;
  std::string cause = "holds " + place.inner_type->name;
  if (!place.inner_path.empty()) cause += " in " + place.inner_path;
  // The cause that gives the finding its code leads the list.
  add_note(entry, cause + " (" + std::string(info(problem.code).name) + ")", problem.code < entry.problem.code);
}

void FindingLog::add_note(Entry& entry, std::string text, bool first) {
  constexpr std::size_t kMostNotes = 4;
  if (std::ranges::count(entry.notes, text) != 0) return;
  entry.notes.insert(first ? entry.notes.begin() : entry.notes.end(), std::move(text));
  if (entry.notes.size() > kMostNotes) {
    entry.notes.pop_back();
    entry.more_notes = true;
  }
}

// A library's object that fails both in itself and inside is still one finding.
std::vector<FindingLog::Entry> FindingLog::one_for_each_object(bool silenced) const {
  std::map<std::size_t, Entry> kept;
  for (const auto& [key, index] : by_key_) {
    if (entries_[index].silenced == silenced) kept.emplace(index, entries_[index]);
  }
  for (const auto& [key, index] : by_key_) {
    const Entry& own = entries_[index];
    const auto whole = by_key_.find({own.place.key, silenced, kLibraryGroup});
    const CodeInfo& code = info(own.problem.code);
    if (own.silenced != silenced || whole == by_key_.end() || whole->second == index ||
        code.severity != Severity::error)
      continue;
    Entry& entry = kept.at(whole->second);
    if (entry.place.segments != own.place.segments) continue;
    add_note(entry, or_else(own.problem.message, code.message) + " (" + std::string(code.name) + ")", false);
    if (own.problem.code < entry.problem.code) entry.problem = own.problem;
    kept.erase(index);
  }
  std::vector<Entry> entries;
  entries.reserve(kept.size());
  for (auto& [index, entry] : kept) entries.push_back(std::move(entry));
  return entries;
}

std::vector<FindingLog::Entry> FindingLog::one_for_each_chain(bool silenced) const {
  // Once a member is seen to fail on several links of a chain, the first links' failures are the same cause. Until
  // then they are not: a class may well hold two others of its own kind under different names.
  using Chain = std::pair<std::string_view, Code>;
  std::map<Chain, std::optional<std::size_t>> chains;
  const std::vector<Entry> entries = one_for_each_object(silenced);
  for (const Entry& entry : entries) {
    if (entry.in_chain) chains.try_emplace({entry.place.chain_key, entry.problem.code});
  }
  std::vector<Entry> merged;
  for (const Entry& entry : entries) {
    const auto chain = chains.find({entry.place.chain_key, entry.problem.code});
    if (chain == chains.end() || !chain->second) {
      if (chain != chains.end()) chain->second = merged.size();
      merged.push_back(entry);
      continue;
    }
    Entry& first = merged[*chain->second];
    first.count += entry.count;
    first.in_chain = true;
    if (entry.place.segments.size() < first.place.segments.size()) {
      first.place = entry.place;
      first.example = entry.example;
    }
  }
  return merged;
}

std::vector<std::optional<std::size_t>> FindingLog::examples() const {
  using Example = std::pair<Severity, std::optional<std::size_t>>;
  std::vector<Example> all;
  for (const Entry& entry : one_for_each_chain(false))
    all.emplace_back(info(entry.problem.code).severity, entry.example);
  for (const auto& [key, quota] : quotas_) {
    if (!key.second) all.resize(all.size() + quota.left_out.size(), {info(key.first).severity, std::nullopt});
  }
  std::ranges::stable_sort(all, {}, &Example::first);
  std::vector<std::optional<std::size_t>> examples(all.size());
  std::ranges::transform(all, examples.begin(), &Example::second);
  return examples;
}

std::vector<Finding> FindingLog::findings(bool silenced) const {
  const std::vector<Entry> merged = one_for_each_chain(silenced);
  std::vector<Finding> found;
  found.reserve(merged.size());
  for (const Entry& entry : merged) found.push_back(finding_for(entry));
  for (const auto& [key, quota] : quotas_) {
    if (key.second == silenced) std::ranges::move(quota.left_out.findings(key.first), std::back_inserter(found));
  }
  return found;
}

Finding FindingLog::finding_for(const Entry& entry) const {
  const Place& place = entry.place;
  const CodeInfo& code = info(shown_code(place, entry.problem.code));
  const Problem problem = code.code == entry.problem.code ? entry.problem : Problem{};
  Finding finding;
  finding.code = code.code;
  finding.severity = code.severity;
  finding.path = join_segments(place.segments);
  finding.type = place.type->name;
  finding.detail = problem.detail;
  finding.message = or_else(problem.message, code.message);
  finding.help = or_else(problem.help, code.help);
  if (code.severity == Severity::error && !place.type->help.empty()) finding.help = place.type->help;
  finding.count = entry.count;
  finding.notes = entry.notes;
  if (entry.more_notes) finding.notes.emplace_back("and more of the same");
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
  if (place.entry != place.location) finding.notes.push_back(note_on(*place.entry));
  return finding;
}

}  // namespace shipscan::core
