// Numbers as reports print them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shipscan::core {

/// "512 B", "2.1 kB", "411.2 MB": decimal units.
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

/// "12,000".
[[nodiscard]] std::string format_count(std::uint64_t count);

/// "1 error", "12,000 errors".
[[nodiscard]] std::string format_count(std::uint64_t count, std::string_view noun);

/// "99.8%". Only the whole is "100.0%".
[[nodiscard]] std::string format_share(std::uint64_t part, std::uint64_t whole);

}  // namespace shipscan::core
