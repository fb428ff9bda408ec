#include "files/libarchive/functions.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <optional>

#ifdef SHIPSCAN_LINKED_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#elif defined(_WIN32)
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace shipscan::files::libarchive {
namespace {

#ifdef SHIPSCAN_LINKED_LIBARCHIVE

#define SHIPSCAN_BIND(name) (functions.name = &archive_##name, true)

#else

// No name may be looked up in the current folder, which can be a download that is being inspected.
#ifdef _WIN32
constexpr std::array kNames{"archiveint.dll"};  // The one behind Windows' own tar.
void* open_library(const char* name) {
  // A copy that is given by its path has the compressors' libraries beside it.
  const bool has_folder = std::strpbrk(name, "/\\") != nullptr;
  return LoadLibraryExA(name, nullptr, has_folder ? LOAD_WITH_ALTERED_SEARCH_PATH : LOAD_LIBRARY_SEARCH_SYSTEM32);
}
void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
#else
#ifdef __APPLE__
constexpr std::array kNames{"/opt/homebrew/opt/libarchive/lib/libarchive.13.dylib",
                            "/usr/local/opt/libarchive/lib/libarchive.13.dylib", "/usr/lib/libarchive.2.dylib"};
#else
constexpr std::array kNames{"libarchive.so.13"};
#endif
void* open_library(const char* name) { return dlopen(name, RTLD_LAZY); }
void* find_symbol(void* library, const char* name) { return dlsym(library, name); }
#endif

void* find_library() {
  const char* chosen = std::getenv("SHIPSCAN_LIBARCHIVE");  // NOLINT(concurrency-mt-unsafe): none is set
  if (chosen != nullptr && *chosen != '\0') return open_library(chosen);
  for (const char* name : kNames) {
    if (void* library = open_library(name)) return library;
  }
  return nullptr;
}

template <typename Function>
bool bind_symbol(Function*& function, const char* name) {
  static void* const library = find_library();
  function = library == nullptr ? nullptr : reinterpret_cast<Function*>(find_symbol(library, name));
  return function != nullptr;
}

#define SHIPSCAN_BIND(name) bind_symbol(functions.name, "archive_" #name)

#endif

std::optional<Functions> bind_all() {
  Functions functions{};
  const bool complete =
      SHIPSCAN_BIND(read_new) && SHIPSCAN_BIND(read_free) && SHIPSCAN_BIND(read_support_filter_bzip2) &&
      SHIPSCAN_BIND(read_support_filter_xz) && SHIPSCAN_BIND(read_support_filter_lzma) &&
      SHIPSCAN_BIND(read_support_filter_lz4) && SHIPSCAN_BIND(read_support_filter_zstd) &&
      SHIPSCAN_BIND(read_support_format_raw) && SHIPSCAN_BIND(read_support_format_empty) &&
      SHIPSCAN_BIND(read_support_format_tar) && SHIPSCAN_BIND(read_open2) && SHIPSCAN_BIND(read_next_header) &&
      SHIPSCAN_BIND(read_data_block) && SHIPSCAN_BIND(read_data_skip) && SHIPSCAN_BIND(filter_count) &&
      SHIPSCAN_BIND(filter_bytes) && SHIPSCAN_BIND(error_string) && SHIPSCAN_BIND(entry_pathname) &&
      SHIPSCAN_BIND(entry_pathname_utf8) && SHIPSCAN_BIND(entry_filetype) && SHIPSCAN_BIND(entry_size);
  return complete ? std::optional(functions) : std::nullopt;
}

#undef SHIPSCAN_BIND

}  // namespace

const Functions* load() {
  static const std::optional<Functions> functions = bind_all();
  return functions ? &*functions : nullptr;
}

}  // namespace shipscan::files::libarchive
