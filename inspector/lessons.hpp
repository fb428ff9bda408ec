// What the manual's page of codes says of each: why it happens, a failing program, its fix, and when to silence it.
#pragma once

#include <shipscan/codes.hpp>

#include <string>
#include <string_view>

namespace shipscan::inspector {

/// In Markdown, without its heading. Empty if the page lacks the code.
[[nodiscard]] std::string_view lesson_on(const CodeInfo& code);

/// For a terminal: programs are indented instead of fenced, and a link names its page.
[[nodiscard]] std::string without_markup(std::string_view lesson, bool colour);

}  // namespace shipscan::inspector
