#include "host/cgroup.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace shipscan::host {

std::optional<std::uint64_t> cgroup_memory_limit() {
  namespace fs = std::filesystem;
  constexpr std::uint64_t kUnlimited = std::uint64_t{1} << 62U;  // Version 1 has a huge number where 2 has "max".
  std::uint64_t lowest = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
    // A container may have only its own group mounted, at the top, so the levels that are missing are passed over.
    const fs::path mount = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      std::uint64_t limit = 0;
      if (std::ifstream(mount / group / (unified ? "memory.max" : "memory.limit_in_bytes")) >> limit) {
        lowest = std::min(lowest, limit);
      }
      if (group.empty()) break;
    }
  }
  return lowest < kUnlimited ? std::optional(lowest) : std::nullopt;
}

}  // namespace shipscan::host
