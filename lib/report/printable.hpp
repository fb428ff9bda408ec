// Names come from users' data and from files of unknown origin. A terminal must show them, not obey them.
#pragma once

#include <string>
#include <string_view>

namespace shipscan::report {

/// The text as one line of valid UTF-8. Control characters, marks that reorder text and stray bytes are spelled out:
/// "\x1b", "\u202e".
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace shipscan::report
