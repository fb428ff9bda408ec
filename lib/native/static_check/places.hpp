// Gathers the ways to each place, from all roots, and makes one finding of each place.
#pragma once

#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "native/static_check/member_findings.hpp"
#include "native/static_check/reach.hpp"

namespace shipscan::static_check {

class Places {
 public:
  /// With several roots, a finding says which one its path starts from.
  explicit Places(bool several_roots) : several_roots_(several_roots) {}

  /// Counts `ways` more ways from `root` to a member. The surest is `distance` long, and `way` is asked for it only if
  /// it is to be shown. All of one root's ways must be added before the next root's.
  void add(const Link& root, const MemberFinding& found, std::uint64_t ways, Distance distance,
           const std::function<Way()>& way);

  void remove_those_in(const Places& others);

  /// The surest first.
  [[nodiscard]] std::vector<Finding> findings() const;

 private:
  // The severity, whether it needs a live handle or a derived class, the distance, and when the way was met.
  using Rank = std::tuple<Severity, bool, Distance, std::size_t>;

  struct Entry {
    const MemberFinding* found = nullptr;
    Way way;
    Rank rank;
    std::map<std::string_view, std::uint64_t> ways_by_root;  // By the name of the root's type.
    const Link* latest_root = nullptr;
    std::uint64_t latest_ways = 0;
  };

  [[nodiscard]] Finding finding_for(const Entry& entry) const;

  bool several_roots_;
  std::map<std::size_t, Entry> entries_;  // By MemberFinding::place.
  std::size_t added_ = 0;
};

}  // namespace shipscan::static_check
