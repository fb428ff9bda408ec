// A smart pointer with a deleter of the user's is taken to own one object, though only the deleter's code knows.
#pragma once

#include "host/memory_probe.hpp"
#include "native/abi/memory.hpp"
#include "native/dwarf/program.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// Whether the memory at `address` may well hold more objects of this class than one.
[[nodiscard]] bool may_start_array(const Plan& target, abi::Address address, host::MemoryProbe& memory,
                                   const dwarf::Program& program);

}  // namespace shipscan::native
