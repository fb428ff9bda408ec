// Where the bytes are in a saved file or a checkpoint folder. Files are parsed: nothing in them is run or imported.
#pragma once

#include <shipscan/options.hpp>
#include <shipscan/report.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stdexcept>

namespace shipscan::files {

/// what() is one line that names the path and the cause, and holds no control characters.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The report's tree sums to the size of the file, or of all files in the folder, and its serializer is the format.
/// `options.warn_bytes` is not used: a saved file is meant to be large. `progress` is given bytes, and is called often.
[[nodiscard]] Report read_path(const std::filesystem::path& path, const Options& options = {},
                               const std::function<void(std::uint64_t done, std::uint64_t total)>& progress = {});

}  // namespace shipscan::files
