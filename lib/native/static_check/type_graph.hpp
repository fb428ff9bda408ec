// What a value of each type may hold, and what may be wrong with it. Types refer to each other, so it has circles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "core/labels.hpp"
#include "core/place.hpp"

namespace shipscan::static_check {

struct Node;

struct Link {
  const Node* to = nullptr;
  const core::Edge* edge = nullptr;      ///< Null if paths pass through it, as through a base or a pointer.
  const core::Type* type = nullptr;      ///< What the edge leads to, as it is spelled there.
  const core::Type* supposed = nullptr;  ///< The derived class that a pointer is taken to lead to.

  [[nodiscard]] bool is_internal() const {
    return edge != nullptr && (edge->name.empty() || (edge->owner != nullptr && edge->owner->library));
  }

  /// Whether it is a member of one of the user's classes. Those are the places at which findings stand.
  [[nodiscard]] bool is_member() const { return edge != nullptr && edge->owner != nullptr && !is_internal(); }

  /// Whether paths leave out what lies behind it, given whether they do so before it.
  [[nodiscard]] bool hides(bool hidden) const { return is_internal() || (hidden && !is_member()); }

  /// Only for a link with an edge.
  [[nodiscard]] core::Step step() const { return {.edge = edge, .type = type, .internal = is_internal()}; }
};

struct Fault {
  enum class Kind : std::uint8_t {
    always,
    if_live,     ///< A handle, which may be null or closed when it is shipped.
    descriptor,  ///< The same for an integer, whose member's name says whether it is a socket.
    unbounded,   ///< Unless the class that holds the pointer has a declared extent.
  };
  Kind kind;
  core::Problem problem;
};

struct Node {
  static constexpr std::size_t kNoClass = 0;

  std::size_t index = 0;

  /// The class whose members and bases these are. No way enters a class that it is already in.
  std::size_t class_number = kNoClass;

  std::vector<Link> links;
  std::vector<Fault> faults;
};

using TypeGraph = std::deque<Node>;

}  // namespace shipscan::static_check
