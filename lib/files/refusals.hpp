// The ways in which a file is refused, and the limits that bound the work a hostile one can cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "files/read_path.hpp"

namespace shipscan::files {

// docs/files.md states these.
inline constexpr std::size_t kDeepestNesting = 1'000'000;
inline constexpr std::uint64_t kMostMemoEntries = 100'000'000;
inline constexpr std::size_t kMostValues = 100'000'000;
inline constexpr std::uint64_t kFreeOpcodes = 30'000'000;
inline constexpr std::uint64_t kMostOpcodesForEachByte = 100;
inline constexpr std::size_t kMostStackedValues = 20'000'000;
inline constexpr std::uint64_t kMostDecompressedBytes = 100'000'000'000;
inline constexpr std::uint64_t kLongestHeader = 100'000'000;
inline constexpr std::size_t kMostDimensions = 64;
inline constexpr std::size_t kDeepestRecord = 64;
inline constexpr std::size_t kDeepestFolder = 256;

/// The file ends before its content does.
class Truncated : public Unreadable {
 public:
  explicit Truncated(const std::string& how) : Unreadable("truncated: " + how) {}
};

/// The content contradicts its format.
class Damaged : public Unreadable {
 public:
  explicit Damaged(const std::string& how) : Unreadable("damaged: " + how) {}
};

/// Nothing is known to be wrong with the file, but no reader takes it.
class Unsupported : public Unreadable {
 public:
  using Unreadable::Unreadable;
};

class OverLimit : public Unsupported {
 public:
  OverLimit(std::uint64_t limit, std::string_view what);
};

/// Throws Damaged if the product of two sizes from a file overflows.
[[nodiscard]] std::uint64_t checked_product(std::uint64_t a, std::uint64_t b);

}  // namespace shipscan::files
