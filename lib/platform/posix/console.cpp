#include "platform/console.hpp"

#include <unistd.h>

#include <cstddef>

namespace shipscan::platform {

int run_in_console(int argc, char** argv, const std::function<int(std::span<char*>)>& program) {
  return program(std::span(argv, static_cast<std::size_t>(argc)).subspan(argc > 0 ? 1 : 0));
}

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace shipscan::platform
