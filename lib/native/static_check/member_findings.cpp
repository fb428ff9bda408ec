#include "native/static_check/member_findings.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <unordered_set>
#include <utility>

#include "core/finding_log.hpp"
#include "core/path.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::static_check {
namespace {

struct Cause {
  core::Place place;
  core::Problem problem;
  std::vector<const core::Type*> supposed;
  bool if_live;
};

bool is_socket(const core::Place& place) {
  std::string name = place.segments.back() + place.type->name;
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name.find("sock") != std::string::npos;
}

class CauseSearch {
 public:
  CauseSearch(const Declared& declared, std::size_t class_number) : declared_(&declared), open_{class_number} {}

  // By their paths.
  std::map<std::string, std::vector<Cause>> below(const Link& member) && {
    Seen seen;
    follow(member, false, seen);
    return std::move(causes_);
  }

 private:
  // The nodes met under one path. Another way to one of them would show nothing new.
  using Seen = std::unordered_set<const Node*>;

  // NOLINTBEGIN(misc-no-recursion): over the types inside one member
  void follow(const Link& link, bool hidden, Seen& seen) {
    hidden = link.hides(hidden);
    if (link.edge != nullptr) steps_.push_back(link.step());
    if (link.supposed != nullptr) supposed_.push_back(link.supposed);
    Seen own;
    enter(*link.to, hidden, link.edge != nullptr && !hidden ? own : seen);
    if (link.supposed != nullptr) supposed_.pop_back();
    if (link.edge != nullptr) steps_.pop_back();
  }

  void enter(const Node& node, bool hidden, Seen& seen) {
    // Classes that derive from containers of their own base can be nested in any order.
    constexpr std::size_t kMostPaths = 256;
    if (node.class_number != Node::kNoClass && std::ranges::count(open_, node.class_number) != 0) return;
    if (!seen.insert(&node).second || ++visits_[&node] > kMostPaths) return;
    for (const Fault& fault : node.faults) add(fault);
    open_.push_back(node.class_number);
    for (const Link& link : node.links) {
      if (!link.is_member()) follow(link, hidden, seen);
    }
    open_.pop_back();
  }
  // NOLINTEND(misc-no-recursion)

  void add(const Fault& fault) {
    using Kind = Fault::Kind;
    const core::Type* owner = steps_.back().edge->owner;
    if (fault.kind == Kind::unbounded && owner != nullptr && declared_->with_extents.contains(owner->name)) return;
    Cause cause{core::place_of(steps_), fault.problem, supposed_,
                fault.kind == Kind::if_live || fault.kind == Kind::descriptor};
    if (fault.kind == Kind::descriptor && is_socket(cause.place)) cause.problem = {Code::socket};
    std::vector<Cause>& alike = causes_[core::join_segments(cause.place.segments)];
    alike.push_back(std::move(cause));
  }

  const Declared* declared_;
  std::vector<std::size_t> open_;
  std::vector<core::Step> steps_;
  std::vector<const core::Type*> supposed_;
  std::unordered_map<const Node*, std::size_t> visits_;
  std::map<std::string, std::vector<Cause>> causes_;
};

std::string place_name(const Link& member, const Finding& finding) {
  const core::Edge& edge = *member.edge;
  std::string name = edge.owner != nullptr ? dwarf::without_arguments(edge.owner->name) : member.type->name;
  if (edge.location) {  // With no folder, since units may include one header through different links.
    name += "\n" + std::filesystem::path(edge.location->file).filename().string() + ":" +
            std::to_string(edge.location->line);
  }
  return name + "\n" + edge.name + "\n" + std::string(info(finding.code).name) + "\n" + finding.message;
}

}  // namespace

const std::vector<MemberFinding>& MemberFindings::of(const Link& member, std::size_t class_number) {
  const auto [entry, added] = known_.try_emplace(&member);
  if (!added) return entry->second;
  for (auto& [path, causes] : CauseSearch(*declared_, class_number).below(member)) {
    // The log makes one finding of all that fails inside a library's object, in the words of the first cause.
    std::ranges::stable_sort(causes, {}, [](const Cause& cause) { return cause.supposed.size(); });
    core::FindingLog log({.source_lines = false});
    for (const Cause& cause : causes) log.add(cause.place, cause.problem);
    for (Finding& finding : log.findings(false)) {
      const auto same = std::ranges::find(causes, finding.code, [](const Cause& cause) { return cause.problem.code; });
      const Cause& cause = same != causes.end() ? *same : causes.front();
      const std::size_t place = places_.try_emplace(place_name(member, finding), places_.size()).first->second;
      entry->second.push_back({std::move(finding),
                               {cause.place.segments.begin() + 1, cause.place.segments.end()},
                               place,
                               cause.supposed,
                               cause.if_live});
    }
  }
  return entry->second;
}

}  // namespace shipscan::static_check
