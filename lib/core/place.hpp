// Turns the way that a reader took to a value into the path that the user is shown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/labels.hpp"

namespace shipscan::core {

/// One edge on the way from the root to the current value.
struct Step {
  const Edge* edge = nullptr;
  const Type* type = nullptr;
  Element element{};
  bool is_element = false;
  bool internal = false;  ///< The edge is a member of a library's type.
};

/// Where a finding belongs.
struct Place {
  std::vector<std::string> segments;             ///< The root's name, then the user's own names.
  std::vector<std::string> without_internals{};  ///< The same, less a library's members; empty if it has none.

  /// Equal for all elements of a container, and for a chain's links from the second on. Such places share a finding.
  std::string key;
  std::string chain_key;  ///< Equal for the first link too.

  const Type* type = nullptr;          ///< Of the value that the path ends at.
  const Type* inner_type = nullptr;    ///< Of the value at fault, if that is inside a library object; else null.
  std::string inner_path;              ///< The library's own names for it.
  const Location* location = nullptr;  ///< Of the last name that has one.
  const Location* entry = nullptr;     ///< Of the first name: where the root takes the value in.
};

/// `steps` starts with the root, whose edge holds the root's name.
[[nodiscard]] Place place_of(std::span<const Step> steps);

/// How a path shows each of the steps.
struct Spelling {
  struct Segment {
    std::string name;
    bool shown;
  };
  std::vector<Segment> segments;  ///< One for each step.
  std::size_t covered;            ///< The path ends after so many. The rest are inside a library's object.
};

[[nodiscard]] Spelling spelling_of(std::span<const Step> steps);

}  // namespace shipscan::core
