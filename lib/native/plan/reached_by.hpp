#pragma once

#include <cstdint>

namespace shipscan::native {

/// How the walker has come to some memory.
enum class ReachedBy : std::uint8_t {
  owner,  ///< The only one that is no loan: see walk/regions.hpp.
  guess,  ///< Behind a pointer that has been reported: walked, and never shipped.
  root,
  reference,
  view,
  pointer,           ///< A raw pointer to one object.
  pointer_to_array,  ///< A raw pointer with a declared extent.
  deleter,           ///< A pointer whose deleter or control block will free one object.
  array_deleter,
  buffer_deleter,  ///< It will call free().
  storage,         ///< The data of a tensor that does not own it.
};

}  // namespace shipscan::native
