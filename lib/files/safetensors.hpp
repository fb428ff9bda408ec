// safetensors: the length of a JSON header, the header, then the tensors' data with no gaps.
#pragma once

#include <string_view>

#include "files/breakdown.hpp"
#include "files/stream.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_safetensors(std::string_view head);

void read_safetensors(Stream& stream, Breakdown& breakdown);

}  // namespace shipscan::files
