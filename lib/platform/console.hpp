// The command's arguments and its output, which are UTF-8 on every system.
#pragma once

#include <functional>
#include <span>

namespace shipscan::platform {

/// Calls `program` with the arguments after the program's name, while stdout and stderr take UTF-8 and colour codes.
[[nodiscard]] int run_in_console(int argc, char** argv, const std::function<int(std::span<char*>)>& program);

/// Whether stderr is a terminal that understands escape codes.
[[nodiscard]] bool stderr_is_terminal();

}  // namespace shipscan::platform
