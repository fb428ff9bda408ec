// Containers such as a static_vector build their elements inside an array of bytes, where no debug info shows them.
#pragma once

#include "native/dwarf/die.hpp"

namespace shipscan::dwarf {

/// An array of bytes, a class with nothing else in it, or a union with such a member.
[[nodiscard]] bool is_raw_bytes(const Die& root);

/// Whether `holder`, or a class around it, is a template over a type that has no pointer and fits into `size` bytes.
[[nodiscard]] bool has_plain_argument(const Die& holder, std::size_t size);

/// Whether `member` is bytes that are aligned and large enough for a type argument of the template `holder`, and that
/// argument has a pointer in it. A copy of those bytes would then be broken.
[[nodiscard]] bool may_hide_pointers(const Die& holder, const Die& member, std::size_t member_size);

}  // namespace shipscan::dwarf
