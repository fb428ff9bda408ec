#include "platform/library.hpp"

#include <dlfcn.h>

#include <array>

namespace shipscan::platform {

std::span<const char* const> libarchive_names() {
#ifdef __APPLE__
  static constexpr std::array kNames{"/opt/homebrew/opt/libarchive/lib/libarchive.13.dylib",
                                     "/usr/local/opt/libarchive/lib/libarchive.13.dylib",
                                     "/usr/lib/libarchive.2.dylib"};
#else
  static constexpr std::array kNames{"libarchive.so.13"};
#endif
  return kNames;
}

void* open_library(const char* name) { return dlopen(name, RTLD_LAZY); }

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

}  // namespace shipscan::platform
