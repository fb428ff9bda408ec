// What each kind of value costs in a packed closure. docs/sizes.md describes the format.
#pragma once

#include <cstdint>

namespace shipscan::native::wire {

inline constexpr std::uint64_t kHeader = 56;
inline constexpr std::uint64_t kNeed = 12;    ///< A library or a declaration that the receiver must have, + its name.
inline constexpr std::uint64_t kRegion = 16;  ///< The type and the extent of the root, or of what is only referred to.
inline constexpr std::uint64_t kBlockKind = 2;  ///< Which kind a control block is.
inline constexpr std::uint64_t kNewKind = 16;   ///< A kind's virtual table and type, at its first block.

inline constexpr std::uint64_t kLength = 8;   ///< Before the elements of a container.
inline constexpr std::uint64_t kPointer = 8;  ///< A place in the payload or in the program's image, or null.
inline constexpr std::uint64_t kOffset = 8;   ///< Of a base within its complete object, where the type does not fix it.
inline constexpr std::uint64_t kFlag = 1;     ///< Whether a unique pointer is null.
inline constexpr std::uint64_t kOwnerNumber = 4;  ///< Which control block a shared or weak pointer belongs to.
inline constexpr std::uint64_t kHashTable = 24;   ///< The bucket count and the rehash policy.
inline constexpr std::uint64_t kHashNode = 8;     ///< An element's cached hash, or else its bucket.

}  // namespace shipscan::native::wire
