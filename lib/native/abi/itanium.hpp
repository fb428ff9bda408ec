// Virtual tables and run-time type information, as the Itanium C++ ABI lays them out.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "host/memory_probe.hpp"
#include "native/abi/memory.hpp"

namespace shipscan::abi {

struct CompleteObject {
  Address at;
  Address vtable;  ///< The value of its first virtual-table pointer.
};

/// The most-derived object around a polymorphic one. Nothing if the memory does not look like such an object.
[[nodiscard]] std::optional<CompleteObject> complete_object(Address object, host::MemoryProbe& memory);

/// Where a virtual base of `object` lies. Its offset is stored `slot` bytes before the virtual table.
[[nodiscard]] std::optional<Address> virtual_base(Address object, std::size_t slot, host::MemoryProbe& memory);

/// The class's mangled name, with a leading `*` where GCC marks internal linkage. Empty under -fno-rtti.
[[nodiscard]] std::string type_name_of(Address vtable, host::MemoryProbe& memory);

/// A mangled symbol or type name as source text. Empty if it is neither.
[[nodiscard]] std::string demangle(const std::string& mangled);

/// The function that a pointer to a member function names, or 0 if it is null or virtual.
[[nodiscard]] Address method_address(Address pointer);

}  // namespace shipscan::abi
