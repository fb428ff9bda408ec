// How a C++ type is named to the compiled library. Not part of the public interface.
#pragma once

#if !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "shipscan reads C++ objects on Linux only, on x86-64 or aarch64"
#endif
#if __cplusplus < 202002L
#error "shipscan needs C++20: compile with -std=c++20, or link the CMake target shipscan::shipscan"
#endif

#include <type_traits>

#ifndef __GLIBCXX__
#error "shipscan needs libstdc++: other standard libraries lay their containers out differently"
#endif

namespace shipscan::detail {

// The debug info describes the variable at this address, and so describes T. It is data because linkers fold identical
// functions of different types, and hidden so that each shared library has its own, beside its own debug info.
template <typename T>
[[gnu::visibility("hidden")]] inline T* anchor = nullptr;

using Anchor = const void*;

template <typename T>
Anchor anchor_of() {
  return static_cast<Anchor>(&anchor<std::remove_cv_t<T>>);
}

}  // namespace shipscan::detail
