// The functions of libarchive that are used. The library is loaded when a file first needs it, so a build needs neither
// its header nor the library itself. Only the wheel, which has to work on any machine, has them linked in.
#pragma once

#include <cstddef>
#include <cstdint>

struct archive;
struct archive_entry;

namespace shipscan::files::libarchive {

inline constexpr int kEnd = 1;
inline constexpr int kOk = 0;
inline constexpr int kWarning = -20;
inline constexpr int kFatal = -30;

#if defined(_WIN32) || defined(__APPLE__)
using Mode = std::uint16_t;
#else
using Mode = std::uint32_t;
#endif

/// Each has libarchive's name, less "archive_".
struct Functions {
  using Read = std::ptrdiff_t(archive*, void*, const void**);
  using Skip = std::int64_t(archive*, void*, std::int64_t);
  using Notify = int(archive*, void*);

  archive* (*read_new)();
  int (*read_free)(archive*);
  int (*read_support_filter_bzip2)(archive*);
  int (*read_support_filter_xz)(archive*);
  int (*read_support_filter_lzma)(archive*);
  int (*read_support_filter_lz4)(archive*);
  int (*read_support_filter_zstd)(archive*);
  int (*read_support_format_raw)(archive*);
  int (*read_support_format_empty)(archive*);
  int (*read_support_format_tar)(archive*);
  int (*read_open2)(archive*, void*, Notify*, Read*, Skip*, Notify*);
  int (*read_next_header)(archive*, archive_entry**);
  int (*read_data_block)(archive*, const void**, std::size_t*, std::int64_t*);
  int (*read_data_skip)(archive*);
  int (*filter_count)(archive*);
  std::int64_t (*filter_bytes)(archive*, int);
  const char* (*error_string)(archive*);
  const char* (*entry_pathname)(archive_entry*);
  const char* (*entry_pathname_utf8)(archive_entry*);
  Mode (*entry_filetype)(archive_entry*);
  std::int64_t (*entry_size)(archive_entry*);
};

/// Null if this machine has no libarchive.
[[nodiscard]] const Functions* load();

}  // namespace shipscan::files::libarchive
