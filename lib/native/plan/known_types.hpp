// Types that are known by name and never read member by member: handles above all. They are recognised even where the
// debug info only declares them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "native/plan/declarations.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// `name` is tidy and qualified. The plan's size is 0 unless the table knows it.
[[nodiscard]] std::optional<Plan> known_class(const Declarations& declarations, const std::string& name);

/// The shape that a typedef's name gives to the type behind it.
[[nodiscard]] std::optional<shape::Handle> known_typedef(const Declarations& declarations, const std::string& name,
                                                         const Plan& underlying);

/// A handle that is an integer or a pointer, and is live unless it holds 0 or -1.
[[nodiscard]] shape::Handle scalar_handle(core::Problem problem, std::size_t size);

/// Whether the name is in one of the standard library's namespaces.
[[nodiscard]] bool is_standard(std::string_view qualified_name);

}  // namespace shipscan::native
