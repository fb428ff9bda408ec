// Charges the values of a Graph to rows that have the user's names: keys, attributes and positions.
#pragma once

#include "files/breakdown.hpp"
#include "files/pickle/graph.hpp"
#include "files/pickle/storages.hpp"

namespace shipscan::files::pickle {

/// The current row becomes that of `root`. Values that `root` does not reach are charged to nothing.
void charge(const Graph& graph, ValueId root, Storages& storages, Breakdown& breakdown);

}  // namespace shipscan::files::pickle
