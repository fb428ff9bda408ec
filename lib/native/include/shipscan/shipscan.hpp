// Says whether a C++ object or closure can be shipped to another process, what is in the way, and what makes it big.
#pragma once

#include <shipscan/codec.hpp>
#include <shipscan/declare.hpp>
#include <shipscan/detail/root.hpp>
#include <shipscan/options.hpp>
#include <shipscan/pack.hpp>
#include <shipscan/report.hpp>

#include <memory>
#include <type_traits>
#include <utility>

namespace shipscan {

namespace detail {
Report inspect(const volatile void* object, Anchor type, const Options& options);
}  // namespace detail

/// Walks `object` and everything that it holds or refers to, private members and captures included.
///
/// The object is only read. Whatever is wrong with it, or with the program's debug info, ends up in the report.
/// Several threads may inspect at once, but nothing may modify what is being inspected.
template <typename T>
[[nodiscard]] Report inspect(const T& object, const Options& options = {}) {
  if constexpr (std::is_function_v<T>) {
    return shipscan::inspect(&object, options);
  } else {
    const auto* address = static_cast<const volatile void*>(std::addressof(object));
    return detail::inspect(address, detail::root_anchor<T>(), options);
  }
}

/// Like inspect(), but throws NotShippable if the report has an error. It prints nothing.
template <typename T>
Report require(const T& object, const Options& options = {}) {
  Report report = shipscan::inspect(object, options);
  if (!report.ok()) throw NotShippable(std::move(report));
  return report;
}

}  // namespace shipscan
