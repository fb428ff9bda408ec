// What each kind of value costs in a packed closure. docs/sizes.md describes the format.
#pragma once

#include <cstdint>

namespace shipscan::native::wire {

inline constexpr std::uint64_t kHeader = 48;

inline constexpr std::uint64_t kLength = 8;       ///< Before the elements of a container.
inline constexpr std::uint64_t kPointer = 8;      ///< A place in the payload or in the program's image, or null.
inline constexpr std::uint64_t kCode = 8;         ///< A function or a virtual table: a module and an offset.
inline constexpr std::uint64_t kFlag = 1;         ///< Whether a unique pointer is null.
inline constexpr std::uint64_t kOwnerNumber = 4;  ///< Which control block a shared or weak pointer belongs to.
inline constexpr std::uint64_t kBlockKind = 2;    ///< Which kind a control block is. Each new kind adds a kCode.
inline constexpr std::uint64_t kHashTable = 24;   ///< The bucket count and the rehash policy.
inline constexpr std::uint64_t kHashNode = 8;     ///< An element's cached hash, or else its bucket.

}  // namespace shipscan::native::wire
