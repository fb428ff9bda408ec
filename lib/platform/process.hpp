// Other programs. Each list of words starts with the program's path.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

namespace shipscan::platform {

/// The command was told to stop while a child ran, and the child has ended.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// How a child ended: one of the two is set.
struct Ending {
  std::optional<int> status;
  std::optional<int> signal{};
};

/// The path of a program on PATH; a name with a folder is only tested.
[[nodiscard]] std::optional<std::string> find_program(const std::string& name);

/// The path of the Python on PATH.
[[nodiscard]] std::optional<std::string> find_python();

/// What the child prints goes to stderr, unless that is closed. A request to stop this process stops the child too.
[[nodiscard]] Ending run_child(const std::vector<std::string>& words);

/// The first line that the program prints, if it succeeds.
[[nodiscard]] std::optional<std::string> first_line_from(const std::vector<std::string>& words);

/// The program takes this process's place: its streams, its signals and its exit status. Windows cannot replace a
/// process, so there this waits, and returns the status to exit with.
[[nodiscard]] int become(const std::vector<std::string>& words);

}  // namespace shipscan::platform
