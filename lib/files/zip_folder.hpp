// The entries of a zip archive, as files: all those of a zipped folder, or those that another reader has left.
#pragma once

#include <cstdint>
#include <vector>

#include "files/breakdown.hpp"
#include "files/zip.hpp"

namespace shipscan::files {

void read_zip_folder(const Source& source, const Zip& zip, Breakdown& breakdown);

/// Charges the entries that `charged` does not mark by their positions, and then the archive's headers, which bring the
/// report's total to `total`. `rooted` leaves the one folder that all entries are in out of their paths.
void charge_other_entries(const Source& source, const Zip& zip, const std::vector<bool>& charged, bool rooted,
                          std::uint64_t total, Breakdown& breakdown);

}  // namespace shipscan::files
