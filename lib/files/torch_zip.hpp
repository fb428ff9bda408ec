// What torch.save, torch.jit.save and LibTorch's torch::save write: a zip archive with a pickle, and an entry for the
// data of each storage.
#pragma once

#include <string>

#include "files/breakdown.hpp"
#include "files/zip.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_torch_zip(const Zip& zip);

/// Gives "torch.save" or "TorchScript".
std::string read_torch_zip(const Source& source, const Zip& zip, Breakdown& breakdown);

}  // namespace shipscan::files
