// Every report that a test makes goes through checked(); scripts/lint rejects a test that goes around it.
#pragma once

#include <cstdint>
#include <shipscan/shipscan.hpp>
#include <string>
#include <string_view>

namespace shipscan::test {

/// Fails the running test unless children sum to their parent everywhere, and the largest rows fit in the total.
Report checked(Report report);

/// Fails the running test unless a walk with no sweeps gives the same report, and "ok" holds: the object packs to the
/// size reported, and so does its unpacked copy.
void check_promise(const Report& report, const volatile void* object, const detail::RootType& type,
                   const Options& options);

template <typename T>
Report scan(const T& object, const Options& options = {}) {
  Report report = checked(shipscan::inspect(object, options));
  if constexpr (!std::is_function_v<T>)
    check_promise(report, static_cast<const volatile void*>(std::addressof(object)), detail::root_type<T>(), options);
  return report;
}

/// "socket task.sock_; file-handle task.files[*] x3", in the report's order.
std::string summary(const Report& report);

template <typename T>
std::string findings(const T& object, const Options& options = {}) {
  return summary(scan(object, options));
}

/// The same without the trip, for a guess that leaves the copy broken, or that the copy does not repeat.
template <typename T>
std::string warnings(const T& object) {
  return summary(checked(shipscan::inspect(object)));
}

/// The node with this path. Fails the test, and gives an empty node, if there is none.
const SizeNode& node_at(const Report& report, std::string_view path);

/// What the root, and each value that is only referred to, costs besides its contents.
inline constexpr std::uint64_t kRegion = 16;

/// What every packed closure has.
inline constexpr std::uint64_t kHeader = 56 + kRegion;

template <typename T>
std::uint64_t payload(const T& object) {
  return scan(object).total_bytes() - kHeader;
}

}  // namespace shipscan::test
