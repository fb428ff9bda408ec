// From a virtual table to its class. No one key leads there in every build, so candidates are narrowed in steps.
#pragma once

#include <optional>
#include <string>

#include "native/abi/memory.hpp"
#include "native/dwarf/program.hpp"
#include "native/dwarf/type_search.hpp"

namespace shipscan::dwarf {

/// What the program itself, without debug info, says of a virtual table's class.
struct VtableName {
  abi::Address vtable = 0;
  std::string mangled;    ///< Empty if there is neither RTTI nor a symbol.
  std::string demangled;  ///< Empty if that failed too.
  bool internal = false;  ///< The class is known to belong to one unit.
};

/// Nothing if `vtable` is not a virtual table of this program. The two words before it must be readable.
[[nodiscard]] std::optional<VtableName> name_of_vtable(const Program& program, abi::Address vtable);

[[nodiscard]] Lookup dynamic_type(const Program& program, const VtableName& name);

}  // namespace shipscan::dwarf
