#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shipscan {

// The `{}` initialisers let callers name only some fields without a -Wmissing-field-initializers warning.
// NOLINTBEGIN(readability-redundant-member-init)

/// Settings for one inspection. An unknown code or a malformed path makes it throw std::invalid_argument.
struct Options {
  /// The first name in every path. Empty: one is derived from the root's type.
  std::string name{};

  /// The size budget. A larger payload is a `payload-too-large` error.
  std::optional<std::uint64_t> max_bytes{};

  /// A value of at least this size is a `large-capture` warning.
  std::uint64_t warn_bytes = 10'000'000;

  /// Codes, such as "large-capture", whose findings move to Report::silenced().
  std::vector<std::string> silence_codes{};

  /// Paths at or below which findings move to Report::silenced(). The root's name may be left out; `*` stands for any
  /// one name and `[*]` for any element.
  std::vector<std::string> silence_paths{};

  /// Whether findings quote the line of source that they point at.
  bool source_lines = true;

  /// Folders whose types count as library code, where paths stop, or as the user's own. The longest match wins, and
  /// any match overrides the default.
  std::vector<std::string> library_folders{};
  std::vector<std::string> user_folders{};
};

// NOLINTEND(readability-redundant-member-init)

}  // namespace shipscan
