// What torch.save wrote before version 1.6: five pickles, then the data of each storage.
#pragma once

#include <string_view>

#include "files/breakdown.hpp"
#include "files/stream.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_torch_legacy(std::string_view head);

void read_torch_legacy(Stream& stream, Breakdown& breakdown);

}  // namespace shipscan::files
