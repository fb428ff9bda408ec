// The surest way to each node of a TypeGraph, and how many ways there are. It lists none of the others, since in a big
// program they are too many.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "native/static_check/type_graph.hpp"

namespace shipscan::static_check {

using Way = std::vector<const Link*>;

/// Counting stops here.
inline constexpr std::uint64_t kMostWays = 1000;

/// The way with fewer suppositions is the surer one, however long it is.
struct Distance {
  std::size_t suppositions = 0;
  std::size_t names = 0;

  [[nodiscard]] Distance after(const Link& link) const {
    return {suppositions + (link.supposed != nullptr ? 1 : 0),
            names + (link.edge != nullptr && !link.is_internal() ? 1 : 0)};
  }
  std::strong_ordering operator<=>(const Distance&) const = default;
};

class Reach {
 public:
  /// Looks behind the links in `first`, which lie at the distance `start`, and enters none of the classes in `closed`.
  Reach(const TypeGraph& graph, std::span<const Link* const> first, Distance start,
        const std::set<std::size_t>& closed);

  /// The nearest first.
  [[nodiscard]] const std::vector<const Node*>& nodes() const { return nodes_; }

  [[nodiscard]] Distance distance_to(const Node& node) const { return marks_[node.index].distance; }

  /// It starts with one of the first links.
  [[nodiscard]] Way way_to(const Node& node) const;

  /// Exact if no class on the way can lead back to itself, and otherwise a lower bound, which may be 0.
  [[nodiscard]] std::uint64_t ways_to(const Node& node) const { return marks_[node.index].ways; }

 private:
  struct Mark {
    const Link* by = nullptr;
    const Node* from = nullptr;
    Distance distance;
    std::uint64_t ways = 0;
  };

  void find_nearest(std::span<const Link* const> first, Distance start, const std::set<std::size_t>& closed);
  void count_ways(std::span<const Link* const> first);

  std::vector<Mark> marks_;  // By Node::index.
  std::vector<const Node*> nodes_;
};

}  // namespace shipscan::static_check
