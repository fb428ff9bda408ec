// Finds the codec or the collection that covers a class, among those for templates, for bases and for libraries.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "native/dwarf/die.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

/// The class's own name, without scopes or template arguments, in a detail::Support::spelling.
[[nodiscard]] std::string name_in_spelling(std::string_view spelling);

[[nodiscard]] Plan coded_plan(Planner& planner, const detail::Codec& codec, std::string declaration,
                              std::size_t base_offset = 0);

/// For a class that is defined, and has no declaration of its own.
[[nodiscard]] std::optional<Plan> inherited_codec_plan(Planner& planner, const dwarf::Die& type);

/// Makes the plan of a class's members that of a collection, if there is one for it. If there could have been, the
/// findings on it say how.
void apply_library_support(Planner& planner, const dwarf::Die& type, Hint hint, Plan& plan);

}  // namespace shipscan::native
