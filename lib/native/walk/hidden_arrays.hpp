// A smart pointer with a deleter of the user's is taken to own one object, though only the deleter's code knows.
#pragma once

#include "host/memory_probe.hpp"
#include "native/abi/memory.hpp"
#include "native/dwarf/program.hpp"
#include "native/plan/plan.hpp"
#include "native/walk/value.hpp"

namespace shipscan::native {

/// Whether the memory at `address` may well hold more objects of this class than one.
[[nodiscard]] bool may_start_array(const Plan& target, abi::Address address, host::MemoryProbe& memory,
                                   const dwarf::Program& program);

/// Whether another object of this polymorphic class follows it in an allocation that it starts. A pointer that does not
/// own it may well lead to the first element of a vector, so then only the count of `new[]` is believed.
[[nodiscard]] bool starts_array(const Value& object, bool may_own, host::MemoryProbe& memory);

}  // namespace shipscan::native
