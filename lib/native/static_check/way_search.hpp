// Finds the ways from a root to each place that no silenced path covers.
#pragma once

#include <span>

#include "core/path.hpp"
#include "native/static_check/member_findings.hpp"
#include "native/static_check/places.hpp"
#include "native/static_check/type_graph.hpp"

namespace shipscan::static_check {

/// The edge of `root` holds its name. It must outlive `members` and `places`.
void add_ways(const TypeGraph& graph, const Link& root, std::span<const core::PathPattern> silenced,
              MemberFindings& members, Places& places);

}  // namespace shipscan::static_check
