// What torch.package writes: a zip archive of pickles, the storages that they share, and the source of their classes.
#pragma once

#include "files/breakdown.hpp"
#include "files/zip.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_torch_package(const Zip& zip);

void read_torch_package(const Source& source, const Zip& zip, Breakdown& breakdown);

}  // namespace shipscan::files
