// The files of a folder or an archive: each gets a row, and is broken down if a reader takes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "files/breakdown.hpp"
#include "files/source.hpp"

namespace shipscan::files {

/// All the names of one file have the same. In an archive, it grows with the file's place there.
using Identity = std::pair<std::uint64_t, std::uint64_t>;

struct Entry {
  std::string name;
  bool folder = false;
  bool link = false;
  Identity identity{};
  std::uint64_t bytes = 0;  ///< 0 for a second name of one file.
  std::uint64_t files = 0;
  std::vector<Entry> entries{};
};

struct FileTree {
  Entry root{.name = "", .folder = true};

  /// `path` is the file's, from the root down, with slashes.
  std::function<std::unique_ptr<Source>(const std::string& path, const Entry& file)> open{};

  /// Read files in the order of their identities, since going back in compressed data is slow.
  bool in_order = false;
};

/// Sums up the bytes and files of each folder. A file with several names counts once.
void add_up(FileTree& tree);

/// Charges the root's entries below the current row, once they are added up.
void charge_tree(const FileTree& tree, Breakdown& breakdown);

}  // namespace shipscan::files
