// A tar archive, such as SageMaker's model.tar.gz or a .nemo file. libarchive lists it, and each member is read in
// place.
#pragma once

#include <string_view>

#include "files/breakdown.hpp"
#include "files/source.hpp"

namespace shipscan::files {

[[nodiscard]] bool is_tar(std::string_view head);

void read_tar(const Source& source, Breakdown& breakdown);

}  // namespace shipscan::files
