// The table of contents of a zip archive, zip64 included.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "files/source.hpp"

namespace shipscan::files {

struct ZipEntry {
  std::string name;
  std::uint64_t position = 0;  ///< In the directory.
  std::uint64_t stored_bytes = 0;
  std::uint64_t content_bytes = 0;
  std::uint64_t cost = 0;  ///< Of its stored bytes, in the file. It is exact unless the archive is itself compressed.
  Range room;              ///< From its local header to the next entry.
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

[[nodiscard]] std::unique_ptr<Source> open_entry(const Source& source, const ZipEntry& entry);

/// An entry's name less its first folder. PyTorch puts all entries into one, whose name varies.
[[nodiscard]] std::string_view inner_name(const ZipEntry& entry);

/// The entry with this inner name, or null.
[[nodiscard]] const ZipEntry* find_inner(const Zip& zip, std::string_view name);

}  // namespace shipscan::files
