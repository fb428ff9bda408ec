#pragma once

#include <string>
#include <string_view>

namespace shipscan::dwarf {

/// Whether a source file belongs to the standard library, a system header or an installed package.
[[nodiscard]] bool is_library_file(const std::string& file);

/// Whether a qualified name is in the namespace of a library that shipscan knows, wherever that is installed.
[[nodiscard]] bool is_library_name(std::string_view name);

}  // namespace shipscan::dwarf
