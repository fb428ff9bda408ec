// Plans for types that cannot be read, each with the reason and the fix.
#pragma once

#include <string>

#include "core/labels.hpp"
#include "native/dwarf/type_search.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// Why a look-up found no type. `name` is the type's, if anything else gave it away.
[[nodiscard]] core::Problem problem_of(const dwarf::Lookup& failed, const std::string& name);
[[nodiscard]] Plan refuse(const dwarf::Lookup& failed, const std::string& name);

/// For memory that should hold a polymorphic object or a type-erased value, and does not.
[[nodiscard]] const Plan& not_an_object();

/// In place of the plan of bytes in which objects are built.
[[nodiscard]] Plan hiding_storage(const Plan& bytes);

[[nodiscard]] shape::Refused unsupported(std::string message, std::string help = {});

}  // namespace shipscan::native
