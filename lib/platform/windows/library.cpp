#include "platform/library.hpp"

#include <windows.h>

#include <array>
#include <cstring>

namespace shipscan::platform {

std::span<const char* const> libarchive_names() {
  static constexpr std::array kNames{"archiveint.dll"};  // The one behind Windows' own tar.
  return kNames;
}

void* open_library(const char* name) {
  // A copy that is given by its path has the compressors' libraries beside it.
  const bool has_folder = std::strpbrk(name, "/\\") != nullptr;
  return LoadLibraryExA(name, nullptr, has_folder ? LOAD_WITH_ALTERED_SEARCH_PATH : LOAD_LIBRARY_SEARCH_SYSTEM32);
}

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

}  // namespace shipscan::platform
