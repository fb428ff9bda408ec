// Containers such as a static_vector build their elements inside an array of bytes, where no debug info shows them.
#pragma once

#include "native/dwarf/die.hpp"

namespace shipscan::dwarf {

/// Whether `member` is bytes that are aligned and large enough for a type argument of the template `holder`, and that
/// argument has a pointer in it. A copy of those bytes would then be broken.
[[nodiscard]] bool may_hide_pointers(const Die& holder, const Die& member, std::size_t member_size);

}  // namespace shipscan::dwarf
