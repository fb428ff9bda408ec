// Every report that a test makes goes through checked(); scripts/lint rejects a test that goes around it.
#pragma once

#include <cstdint>
#include <shipscan/shipscan.hpp>
#include <string>
#include <string_view>

namespace shipscan::test {

/// Fails the running test unless children sum to their parent everywhere, and the largest rows fit in the total.
Report checked(Report report);

template <typename T>
Report scan(const T& object, const Options& options = {}) {
  return checked(shipscan::inspect(object, options));
}

/// "socket task.sock_; file-handle task.files[*] x3", in the report's order.
std::string summary(const Report& report);

template <typename T>
std::string findings(const T& object, const Options& options = {}) {
  return summary(scan(object, options));
}

/// The node with this path. Fails the test, and gives an empty node, if there is none.
const SizeNode& node_at(const Report& report, std::string_view path);

/// What a packed closure starts with.
inline constexpr std::uint64_t kHeader = 48;

template <typename T>
std::uint64_t payload(const T& object) {
  return scan(object).total_bytes() - kHeader;
}

}  // namespace shipscan::test
