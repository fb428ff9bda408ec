// Which types a check starts from.
#pragma once

#include <vector>

#include "native/dwarf/die.hpp"
#include "native/static_check/check_program.hpp"
#include "native/static_check/type_catalog.hpp"

namespace shipscan::static_check {

/// In the order of their source lines. Throws std::runtime_error if there are none, or none for one of the names.
[[nodiscard]] std::vector<dwarf::Die> roots_of(const TypeCatalog& catalog, const Selection& selection);

}  // namespace shipscan::static_check
