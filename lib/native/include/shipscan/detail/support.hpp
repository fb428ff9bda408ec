// How a type gets a codec, or a way to its elements, though nobody names it. Not part of the public interface.
//
// Nothing lists a lambda's captures at compile time, so no call can instantiate code for them. But whenever a compiler
// instantiates a class template, it tries the template's partial specializations. SHIPSCAN_DETAIL_WATCH declares one
// whose constraint is never met, so the class stays as it is; asking is enough to instantiate a variable, which
// registers the type before main(). GCC also asks about the instances that it has already made, and Clang does not.
#pragma once

#include <shipscan/detail/anchor.hpp>
#include <string>

namespace shipscan::detail {

struct Codec;
struct Collection;

/// Has either a collection and its element, or a codec. What it points at lives as long as the module with `type`.
struct Support {
  const char* spelling;  ///< What spelling_of() gives. The debug info is read only once a class of that name is met.
  Anchor type;
  const Collection* collection = nullptr;
  Anchor element = nullptr;
  const Codec* (*codec)() = nullptr;
  bool for_derived = false;
};

void add_support(const Support& support);

/// Throws std::invalid_argument. It is out of line, for files that are compiled without exceptions.
[[noreturn]] void fail(const std::string& why);

template <typename T>
const char* spelling_of() {
  return static_cast<const char*>(__PRETTY_FUNCTION__);
}

// Compilers instantiate the initializer at the end of the file, when all types that will be complete are.
template <typename Supporter>
[[gnu::visibility("hidden")]] inline bool registered = (Supporter::add(), true);

template <typename Supporter>
constexpr bool register_and_refuse() {
  static_cast<void>(&registered<Supporter>);
  return false;
}

}  // namespace shipscan::detail

#define SHIPSCAN_DETAIL_BARE(...) __VA_ARGS__

// The first two arguments are in parentheses. Each instance of the template gets `Supporter::add()` called for it.
// clang-format off
#define SHIPSCAN_DETAIL_WATCH(parameters, type, ... /* Supporter */)  \
  _Pragma("GCC diagnostic push")                                      \
  _Pragma("GCC diagnostic ignored \"-Wmismatched-tags\"")             \
  template <SHIPSCAN_DETAIL_BARE parameters>                          \
    requires(::shipscan::detail::register_and_refuse<__VA_ARGS__>())  \
  class SHIPSCAN_DETAIL_BARE type;                                    \
  _Pragma("GCC diagnostic pop")
// clang-format on
