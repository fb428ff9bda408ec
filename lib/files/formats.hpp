// Tells a file's format from its content, and hands it to that format's reader.
#pragma once

#include <string>

#include "files/breakdown.hpp"
#include "files/source.hpp"

namespace shipscan::files {

/// Charges all of `source` to the current row and below it, and gives the name of its format.
std::string read_file(const Source& source, Breakdown& breakdown);

}  // namespace shipscan::files
