// NumPy's npy: a Python dict literal, then the elements, or a pickle of the array if they are objects.
#pragma once

#include <string_view>

#include "files/breakdown.hpp"
#include "files/stream.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_npy(std::string_view head);

/// `alone` says that the array is all there is in the stream, so that compressed data need not be followed to its end.
void read_npy(Stream& stream, Breakdown& breakdown, bool alone);

}  // namespace shipscan::files
