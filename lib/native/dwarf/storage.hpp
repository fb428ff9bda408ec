// Containers such as a static_vector build their elements inside an array of bytes, where no debug info shows them.
#pragma once

#include "native/dwarf/die.hpp"

namespace shipscan::dwarf {

/// An array of bytes, a class with nothing else in it, or a union with such a member.
[[nodiscard]] bool is_raw_bytes(const Die& root);

/// The `uintptr_t` or `intptr_t` that a type is declared as, or as an array or an enum of. Null if none.
[[nodiscard]] Die address_typedef(Die type);

/// Whether `holder`, or a class around it, is a template with arguments that fit into `size` bytes, and none of those
/// has a pointer, such a typedef or a written destructor. One with a function pointer may keep any other type there
/// too.
[[nodiscard]] bool keeps_plain_arguments(const Die& holder, std::size_t size);

/// Whether `member` is bytes that are aligned and large enough for a type argument of the template `holder`, and that
/// argument has a pointer in it. A copy of those bytes would then be broken.
[[nodiscard]] bool may_hide_pointers(const Die& holder, const Die& member, std::size_t member_size);

}  // namespace shipscan::dwarf
