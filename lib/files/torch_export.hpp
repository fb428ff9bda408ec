// What torch.export.save writes: a zip archive with a program's graph, its weights and its sample inputs.
#pragma once

#include "files/breakdown.hpp"
#include "files/zip.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_torch_export(const Zip& zip);

void read_torch_export(const Source& source, const Zip& zip, Breakdown& breakdown);

}  // namespace shipscan::files
