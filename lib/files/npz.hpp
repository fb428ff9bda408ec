// NumPy's npz: a zip archive of npy files.
#pragma once

#include "files/breakdown.hpp"
#include "files/zip.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_npz(const Zip& zip);

void read_npz(const Source& source, const Zip& zip, Breakdown& breakdown);

}  // namespace shipscan::files
