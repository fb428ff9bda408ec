#include "native/static_check/reach.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace shipscan::static_check {

Reach::Reach(const TypeGraph& graph, std::span<const Link* const> first, Distance start,
             const std::set<std::size_t>& closed)
    : marks_(graph.size()) {
  find_nearest(first, start, closed);
  count_ways(first);
}

// Dijkstra's search. Of two ways that are as near, it keeps the one that it met first.
void Reach::find_nearest(std::span<const Link* const> first, Distance start, const std::set<std::size_t>& closed) {
  std::map<Distance, std::vector<const Node*>> waiting;
  const auto offer = [&](const Node* from, const Link& link, Distance before) {
    const Distance distance = before.after(link);
    Mark& mark = marks_[link.to->index];
    if ((mark.by != nullptr && mark.distance <= distance) || closed.contains(link.to->class_number)) return;
    mark = {&link, from, distance};
    waiting[distance].push_back(link.to);
  };
  for (const Link* link : first) offer(nullptr, *link, start);
  for (; !waiting.empty(); waiting.erase(waiting.begin())) {
    const auto& [distance, nearest] = *waiting.begin();
    for (std::size_t i = 0; i < nearest.size(); ++i) {  // The list grows.
      const Node* node = nearest[i];
      if (distance_to(*node) != distance) continue;
      nodes_.push_back(node);
      for (const Link& link : node->links) offer(node, link, distance);
    }
  }
}

// A depth-first search drops the links that lead back. What is left has no circle, so its ways can be summed up.
void Reach::count_ways(std::span<const Link* const> first) {
  enum class State : std::uint8_t { unseen, open, done };
  struct Level {
    const Node* node;
    std::size_t next;
  };
  std::vector<State> states(marks_.size(), State::unseen);
  std::set<std::size_t> open_classes;
  std::vector<Level> levels;
  std::vector<std::pair<const Node*, const Node*>> kept;  // The links out of a node come before those into it.

  const auto leads_on = [&](const Node& node) {
    return marks_[node.index].by != nullptr && states[node.index] != State::open &&
           !open_classes.contains(node.class_number);
  };
  const auto enter = [&](const Node& node) {
    if (states[node.index] != State::unseen || !leads_on(node)) return;
    states[node.index] = State::open;
    if (node.class_number != Node::kNoClass) open_classes.insert(node.class_number);
    levels.push_back({&node, 0});
  };
  for (const Link* start : first) {
    ++marks_[start->to->index].ways;
    for (enter(*start->to); !levels.empty();) {
      const Node& node = *levels.back().node;
      if (levels.back().next < node.links.size()) {
        enter(*node.links[levels.back().next++].to);
        continue;
      }
      for (const Link& link : node.links) {
        if (states[link.to->index] == State::done && leads_on(*link.to)) kept.emplace_back(&node, link.to);
      }
      states[node.index] = State::done;
      open_classes.erase(node.class_number);
      levels.pop_back();
    }
  }
  for (auto link = kept.rbegin(); link != kept.rend(); ++link) {
    std::uint64_t& ways = marks_[link->second->index].ways;
    ways = std::min(kMostWays, ways + marks_[link->first->index].ways);
  }
}

Way Reach::way_to(const Node& node) const {
  Way way;
  for (const Node* at = &node; at != nullptr; at = marks_[at->index].from) way.push_back(marks_[at->index].by);
  std::ranges::reverse(way);
  return way;
}

}  // namespace shipscan::static_check
