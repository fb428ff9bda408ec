// How paths are spelled and matched. A segment is a name ("dataset") or is in brackets ("[3]", "[#3]", "['key']",
// "[*]").
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/labels.hpp"

namespace shipscan::core {

inline constexpr std::string_view kAnyElement = "[*]";
inline constexpr std::string_view kAnyName = "*";

/// In characters, each of which takes up to four bytes. No longer key looks like a name.
inline constexpr std::size_t kLongestName = 96;

[[nodiscard]] inline bool is_element(std::string_view segment) { return segment.starts_with('['); }

void append_segment(std::string& path, std::string_view segment);

/// Joins the segments. The middle of a very long path is left out.
[[nodiscard]] std::string join_segments(std::span<const std::string> segments);

/// Splits at dots and brackets. A quoted key may hold dots. Empty if the text is not a path.
[[nodiscard]] std::vector<std::string> split_path(std::string_view text);

/// Whether a string key may be shown: it reads like a field or parameter name, in any script, and not like data or a
/// secret.
[[nodiscard]] bool looks_like_name(std::string_view key);

/// "['key']" if the key may be shown, else "[position]".
[[nodiscard]] std::string element_segment(std::uint64_t position, std::string_view key);

/// The same, in the form that the element asks for.
[[nodiscard]] std::string element_segment(const Element& element);

/// Whether an integer key may be shown: it has too few digits for a record's number.
[[nodiscard]] bool is_small_number(std::int64_t key);

/// "[3]" for "[#3]" and for the name "3", which are other spellings of it. Any other segment stays as it is.
[[nodiscard]] std::string as_index(std::string_view segment);

/// One entry of Options::silence_paths.
class PathPattern {
 public:
  /// Throws std::invalid_argument if `text` is not a path.
  explicit PathPattern(std::string_view text);

  /// Whether the path, whose first segment is the root, lies at or below this pattern.
  [[nodiscard]] bool covers(std::span<const std::string> path) const;

  /// Whether the pattern matches the path as far as that goes, and goes further.
  [[nodiscard]] bool may_cover_below(std::span<const std::string> path) const;

 private:
  [[nodiscard]] bool is_prefix_of(std::span<const std::string> path) const;

  std::vector<std::string> segments_;
};

}  // namespace shipscan::core
