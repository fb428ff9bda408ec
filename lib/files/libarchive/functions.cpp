#include "files/libarchive/functions.hpp"

#include <cstdlib>
#include <optional>

#ifdef SHIPSCAN_LINKED_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#else
#include "platform/library.hpp"
#endif

namespace shipscan::files::libarchive {
namespace {

#ifdef SHIPSCAN_LINKED_LIBARCHIVE

#define SHIPSCAN_BIND(name) (functions.name = &archive_##name, true)

#else

void* find_library() {
  const char* chosen = std::getenv("SHIPSCAN_LIBARCHIVE");  // NOLINT(concurrency-mt-unsafe): none is set
  if (chosen != nullptr && *chosen != '\0') return platform::open_library(chosen);
  for (const char* name : platform::libarchive_names()) {
    if (void* library = platform::open_library(name)) return library;
  }
  return nullptr;
}

template <typename Function>
bool bind_symbol(Function*& function, const char* name) {
  static void* const library = find_library();
  function = library == nullptr ? nullptr : reinterpret_cast<Function*>(platform::find_symbol(library, name));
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
