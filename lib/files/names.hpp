// How names and shapes from a file are shown.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace shipscan::files {

/// Valid UTF-8 with no control characters, which become `\xNN`. Text beyond `longest` bytes is left out.
[[nodiscard]] std::string printable(std::string_view text, std::size_t longest = 200);

/// "['name']", for a file or an archive's entry.
[[nodiscard]] std::string quoted_segment(std::string_view name);

/// As core::looks_like_name, but with the other separators that frameworks use: "dense/kernel:0".
[[nodiscard]] bool looks_like_array_name(std::string_view key);

/// An identifier that does not read like data, or the number of a module's child.
[[nodiscard]] bool looks_like_attribute(std::string_view name);

/// "float32[3, 4]".
[[nodiscard]] std::string array_detail(std::string_view dtype, std::span<const std::uint64_t> shape);

/// "float32" for NumPy's "<f4". A code that has no such name stays as it is.
[[nodiscard]] std::string numpy_dtype_name(std::string_view code);

/// Throws Damaged if it overflows.
[[nodiscard]] std::uint64_t element_count(std::span<const std::uint64_t> shape);

}  // namespace shipscan::files
