// A checkpoint folder: every file below it, each broken down if a reader takes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "files/breakdown.hpp"

namespace shipscan::files {

void read_folder(const std::filesystem::path& path, Breakdown& breakdown,
                 const std::function<void(std::uint64_t done, std::uint64_t total)>& progress);

}  // namespace shipscan::files
