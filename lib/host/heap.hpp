// What can be told of the allocator's blocks. No question here can crash on an address that is no block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "host/memory_probe.hpp"

namespace shipscan::host {

/// Whether another block may start at `end`, where one of `size` bytes ends. Under glibc's allocator and ASan's, none
/// does; under jemalloc, tcmalloc and most pools, blocks have no header between them.
[[nodiscard]] bool may_start_block(std::uintptr_t end, std::size_t size);

/// The usable size of the block that starts at `address`, or 0 if none does. Nothing if the allocator does not tell.
[[nodiscard]] std::optional<std::size_t> allocation_size(std::uintptr_t address, MemoryProbe& memory);

}  // namespace shipscan::host
