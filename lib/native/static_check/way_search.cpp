#include "native/static_check/way_search.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "native/static_check/reach.hpp"

namespace shipscan::static_check {
namespace {

// A silenced path starts at the root, so ways are followed one by one only as far as they could still match one. From
// where they part with all of them, a Reach takes them together.
class WaySearch {
 public:
  WaySearch(const TypeGraph& graph, const Link& root, std::span<const core::PathPattern> silenced,
            MemberFindings& members, Places& places)
      : graph_(&graph), root_(&root), silenced_(silenced), members_(&members), places_(&places) {}

  void run() {
    Level level;
    Branches branches;
    sort_out(*root_, Node::kNoClass, false, level, branches);
    add(branches);
  }

 private:
  // What has been entered under one path, which can be much: a pointer's derived classes, or a library's internals.
  struct Level {
    std::map<std::pair<const Node*, bool>, bool> added;  // By the node, and whether it is hidden.
    std::set<std::size_t> classes;
  };

  // What becomes of one node's links.
  struct Branches {
    std::vector<std::pair<const Link*, const MemberFinding*>> standing;
    std::vector<const Link*> clear;  // Nothing behind these is silenced.
    bool partial = false;            // Some of the node's ways are not among those.
  };

  // NOLINTBEGIN(misc-no-recursion): only along the silenced paths
  void sort_out(const Link& link, std::size_t class_number, bool hidden, Level& level, Branches& branches) {
    hidden = link.hides(hidden);
    if (link.edge == nullptr || hidden) return look_behind(link, hidden, level, branches);
    path_.push_back(link.edge->name);
    if (is_silenced({})) {
      branches.partial = true;
    } else {
      if (link.is_member() || &link == root_) sort_out_findings(link, class_number, branches);
      Level next;
      look_behind(link, hidden, next, branches);
    }
    path_.pop_back();
  }

  void look_behind(const Link& link, bool hidden, Level& level, Branches& branches) {
    const std::size_t class_number = link.to->class_number;
    if (open_.contains(class_number)) {
      // Another way to this node may find that class closed again, and a Reach would then enter it under this path.
      branches.partial = branches.partial || level.classes.contains(class_number);
      return;
    }
    const auto goes_on = [this](const core::PathPattern& pattern) { return pattern.may_cover_below(path_); };
    if (std::ranges::any_of(silenced_, goes_on) && add_if_partial(link, hidden, level)) {
      branches.partial = true;
    } else {
      branches.clear.push_back(&link);
    }
  }

  // False if nothing behind the link is silenced. Then nothing has been added.
  bool add_if_partial(const Link& link, bool hidden, Level& level) {
    const Node& node = *link.to;
    const auto [known, first] = level.added.try_emplace({&node, hidden}, true);
    if (!first) return known->second;
    if (node.class_number != Node::kNoClass) {
      open_.insert(node.class_number);
      level.classes.insert(node.class_number);
    }
    way_.push_back(&link);
    Branches branches;
    for (const Link& next : node.links) sort_out(next, node.class_number, hidden, level, branches);
    if (branches.partial) add(branches);
    way_.pop_back();
    open_.erase(node.class_number);
    return known->second = branches.partial;
  }
  // NOLINTEND(misc-no-recursion)

  void sort_out_findings(const Link& member, std::size_t class_number, Branches& branches) {
    for (const MemberFinding& found : members_->of(member, class_number)) {
      if (is_silenced(found.tail)) {
        branches.partial = true;
      } else {
        branches.standing.emplace_back(&member, &found);
      }
    }
  }

  [[nodiscard]] bool is_silenced(const std::vector<std::string>& tail) const {
    std::vector<std::string> path = path_;
    path.insert(path.end(), tail.begin(), tail.end());
    return std::ranges::any_of(silenced_, [&path](const core::PathPattern& pattern) { return pattern.covers(path); });
  }

  [[nodiscard]] Way whole_way(const Way& middle, const Link& member) const {
    Way way = way_;
    way.insert(way.end(), middle.begin(), middle.end());
    way.push_back(&member);
    return way;
  }

  // NOLINTBEGIN(misc-no-recursion): as deep as a class hierarchy
  void add(const Branches& branches) {
    Distance here;
    for (const Link* link : way_) here = here.after(*link);
    for (const auto& standing : branches.standing) {
      const Link& member = *standing.first;
      places_->add(*root_, *standing.second, 1, here.after(member), [&] { return whole_way({}, member); });
    }
    Way together;
    for (const Link* link : branches.clear) {
      if (link->edge == nullptr && link->to->class_number != Node::kNoClass) {
        add_class(*link);
      } else {
        together.push_back(link);
      }
    }
    if (!together.empty()) add(Reach(*graph_, together, here, open_));
  }

  // A derived class's node leaves out the bases that its neighbours show, and those may be silenced. So the class is
  // closed first, or a Reach would come round to it again and find them there.
  void add_class(const Link& link) {
    const Node& node = *link.to;
    if (!open_.insert(node.class_number).second) return;
    Branches branches;
    for (const Link& next : node.links) {
      branches.clear.push_back(&next);
      if (!next.is_member()) continue;
      for (const MemberFinding& found : members_->of(next, node.class_number))
        branches.standing.emplace_back(&next, &found);
    }
    way_.push_back(&link);
    add(branches);
    way_.pop_back();
    open_.erase(node.class_number);
  }
  // NOLINTEND(misc-no-recursion)

  void add(const Reach& reach) {
    for (const Node* node : reach.nodes()) {
      for (const Link& member : node->links) {
        if (!member.is_member()) continue;
        for (const MemberFinding& found : members_->of(member, node->class_number)) {
          places_->add(*root_, found, reach.ways_to(*node), reach.distance_to(*node).after(member),
                       [&] { return whole_way(reach.way_to(*node), member); });
        }
      }
    }
  }

  const TypeGraph* graph_;
  const Link* root_;
  std::span<const core::PathPattern> silenced_;
  MemberFindings* members_;
  Places* places_;
  Way way_;
  std::vector<std::string> path_;
  std::set<std::size_t> open_;  // The classes that way_ is in.
};

}  // namespace

void add_ways(const TypeGraph& graph, const Link& root, std::span<const core::PathPattern> silenced,
              MemberFindings& members, Places& places) {
  WaySearch(graph, root, silenced, members, places).run();
}

}  // namespace shipscan::static_check
