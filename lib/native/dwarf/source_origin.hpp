#pragma once

#include <string>

namespace shipscan::dwarf {

/// Whether a source file belongs to the standard library, a system header or an installed package.
[[nodiscard]] bool is_library_file(const std::string& file);

}  // namespace shipscan::dwarf
