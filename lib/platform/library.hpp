// Shared libraries that are loaded at their first use, and never unloaded.
#pragma once

#include <span>

namespace shipscan::platform {

/// Where this system keeps libarchive, best first. None is looked up in the current folder, which can be a download
/// that is being inspected.
[[nodiscard]] std::span<const char* const> libarchive_names();

/// Null if it cannot be loaded.
[[nodiscard]] void* open_library(const char* name);

/// Null if the library has no such function.
[[nodiscard]] void* find_symbol(void* library, const char* name);

}  // namespace shipscan::platform
