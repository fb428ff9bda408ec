// The memory limit of the container or batch job that this process is in.
#pragma once

#include <cstdint>
#include <optional>

namespace shipscan::host {

/// The lowest limit of the process's control group and those above it, in version 1 or 2.
[[nodiscard]] std::optional<std::uint64_t> cgroup_memory_limit();

}  // namespace shipscan::host
