// Numbers as people type them. Each parser throws std::runtime_error for anything else.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace shipscan::inspector {

struct Growth {
  std::uint64_t bytes = 0;
  std::optional<long double> percent{};

  /// How many bytes a payload of `size` may gain.
  [[nodiscard]] std::uint64_t allowance(std::uint64_t size) const;
};

/// "1500", "1.5 GB", "2G" (decimal, as reports print them) or "2GiB".
[[nodiscard]] std::uint64_t parse_size(const std::string& text);

/// A size, or "10%".
[[nodiscard]] Growth parse_growth(const std::string& text);

[[nodiscard]] std::uint64_t parse_count(const std::string& text);

}  // namespace shipscan::inspector
