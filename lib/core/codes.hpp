// The table of codes as a whole.
#pragma once

#include <shipscan/codes.hpp>

#include <optional>
#include <span>
#include <string_view>

namespace shipscan::core {

[[nodiscard]] std::span<const CodeInfo> all_codes();
[[nodiscard]] std::optional<Code> code_named(std::string_view name);

}  // namespace shipscan::core
