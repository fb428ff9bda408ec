// What a file does for a type that it inspects or ships as a whole. Not part of the public interface.
#pragma once

#include <shipscan/detail/anchor.hpp>
#include <shipscan/detail/eigen.hpp>
#include <type_traits>

#ifndef SHIPSCAN_NO_LIBRARIES
#include <shipscan/detail/libraries/protobuf.hpp>
#include <shipscan/detail/libraries/self_contained.hpp>
#ifdef SHIPSCAN_LINKED_LIBRARIES
#include <shipscan/libraries.hpp>
#endif
#endif

namespace shipscan::detail {

// Like anchor<T>. `shipscan check` finds these variables by their name.
template <typename T>
[[gnu::visibility("hidden")]] inline T* shipped_root = nullptr;

template <typename T>
Anchor root_anchor() {
  look_for_eigen<T>();
#ifndef SHIPSCAN_NO_LIBRARIES
  look_for_protobuf<T>();
#endif
  return static_cast<Anchor>(&shipped_root<std::remove_cv_t<T>>);
}

}  // namespace shipscan::detail
