// The ways in which a file is refused, and the limits that bound the work a hostile one can cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "files/read_path.hpp"

namespace shipscan::files {

// docs/limits.md states these.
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
inline constexpr std::size_t kDeepestArchive = 8;
inline constexpr std::uint64_t kMostMembers = 1'000'000;
inline constexpr std::uint64_t kLongestTensorTable = 10'000'000;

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
  /// `kind` says in a few words what the file is, if that is known: "an HDF5 file".
  explicit Unsupported(const std::string& cause, const std::string& kind = {})
      : Unreadable(cause), kind_(std::make_shared<const std::string>(kind)) {}

  [[nodiscard]] const std::string& kind() const { return *kind_; }

 private:
  std::shared_ptr<const std::string> kind_;  // Copying an exception must not throw.
};

/// For content that no reader takes. It names those that there are.
[[nodiscard]] Unsupported unknown_format(const std::string& kind = {});

class OverLimit : public Unsupported {
 public:
  OverLimit(std::uint64_t limit, std::string_view what);
};

/// The work done for one file, with all the archives inside it. Each function throws OverLimit past its limit.
class Budget {
 public:
  void expect_bytes(std::uint64_t decompressed) const;
  void spend_bytes(std::uint64_t decompressed);
  void spend_member();

 private:
  std::uint64_t bytes_ = 0;
  std::uint64_t members_ = 0;
};

/// Throws Damaged if the product of two sizes from a file overflows.
[[nodiscard]] std::uint64_t checked_product(std::uint64_t a, std::uint64_t b);

}  // namespace shipscan::files
