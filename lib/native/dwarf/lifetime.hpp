// What a class declares about how its objects are allocated and destroyed.
#pragma once

#include "native/dwarf/die.hpp"

namespace shipscan::dwarf {

/// Whether the class itself has a destructor that someone wrote. Clang does not tell `= default` from one.
[[nodiscard]] bool has_written_destructor(const Die& type);

/// Whether destroying it does nothing, so that `new T[n]` keeps no count in front of the elements.
[[nodiscard]] bool is_trivially_destructible(const Die& type);

/// Whether it, or a base, has an operator delete of its own.
[[nodiscard]] bool has_own_operator_delete(const Die& type);

}  // namespace shipscan::dwarf
