// What is kept of the problems of one code that a report has no room for: how many there are, and roughly where.
// They come out as findings themselves, so a verdict, or silencing that is applied later, cannot overlook them.
#pragma once

#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/place.hpp"

namespace shipscan::core {

/// Makes `finding` stand for `count` values that are left out.
void set_left_out(Finding& finding, std::uint64_t count);

class LeftOut {
 public:
  void add(const Place& place);

  /// One for each group of similar paths.
  [[nodiscard]] std::vector<Finding> findings(Code code) const;
  [[nodiscard]] std::size_t size() const { return groups_.size(); }

 private:
  struct Group {
    std::vector<std::string> pattern;  // It covers the path of every value in the group.
    std::string type;                  // Empty if they differ.
    std::uint64_t count;
  };

  std::vector<Group> groups_;
  std::vector<std::string> latest_;  // The segments of the latest value counted.
};

}  // namespace shipscan::core
