// One pass over a program's debug info, for the entries that a check starts from.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "native/dwarf/die.hpp"
#include "native/dwarf/module.hpp"

namespace shipscan::static_check {

struct TypeCatalog {
  std::vector<dwarf::Die> shipped;   ///< The types that detail::root_anchor() was given.
  std::vector<dwarf::Die> anchored;  ///< Those that detail::anchor_of() was.
  std::vector<dwarf::Die> named;     ///< Class definitions and typedefs.
  std::vector<dwarf::Die> closures;
  std::vector<dwarf::Die> polymorphic;  ///< Definitions of classes with a virtual table.

  /// The instances of function templates in shipscan's namespace: the name, and the type arguments.
  std::vector<std::pair<std::string_view, std::vector<dwarf::Die>>> calls;

  bool has_torch_adapter = false;
};

[[nodiscard]] TypeCatalog catalog_of(dwarf::Module& module);

/// An entry's name without template arguments.
[[nodiscard]] std::string_view bare_name(const dwarf::Die& die);

}  // namespace shipscan::static_check
