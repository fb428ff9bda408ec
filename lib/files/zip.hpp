// The table of contents of a zip archive, zip64 included.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "files/stream.hpp"

namespace shipscan::files {

struct ZipEntry {
  std::string name;
  std::uint64_t position = 0;  ///< In the directory.
  std::uint64_t stored_bytes = 0;
  Range room;  ///< From its local header to the next entry.
  std::uint16_t method = 0;
  bool encrypted = false;
};

struct Zip {
  Range range;                    ///< It need not start where the source does.
  std::vector<ZipEntry> entries;  ///< In the file's order. They do not overlap.
};

[[nodiscard]] bool is_zip(std::string_view head);

/// The archive that ends at `end`.
[[nodiscard]] Zip read_zip_directory(const Source& source, std::uint64_t end);

[[nodiscard]] Stream open_entry(const Source& source, const ZipEntry& entry);

}  // namespace shipscan::files
