// Standard types that are not copied member by member, but constructed anew from their text and settings.
#pragma once

#include <string_view>

#include "native/plan/plan.hpp"

namespace shipscan::native {

/// The plan of the type with this qualified name, or null. For a handle, such as a file stream, it is for a closed one.
[[nodiscard]] const Plan* constructed_value(std::string_view name);

}  // namespace shipscan::native
