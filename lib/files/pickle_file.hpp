// A file of one or more pickles, as pickle, cloudpickle, dill and joblib write them.
#pragma once

#include <string>

#include "files/breakdown.hpp"
#include "files/stream.hpp"

namespace shipscan::files {

/// Gives "pickle" or "joblib". Protocols 0 and 1 can be told only by trying: if the stream turns out to hold no pickle,
/// this gives nothing and charges nothing.
std::string read_pickles(Stream& stream, Breakdown& breakdown);

}  // namespace shipscan::files
