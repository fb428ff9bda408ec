// Other programs.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

namespace shipscan::inspector {

/// The command was told to stop while a child ran, and the child has ended.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// The path of a program on PATH; a name with a slash is only tested.
[[nodiscard]] std::optional<std::string> find_program(const std::string& name);

/// Runs the program at the path `words[0]`, with this descriptor as its stdout, and gives its status as waitpid() does.
/// Signals that ask this process to stop are passed on.
[[nodiscard]] int run_child(const std::vector<std::string>& words, int output);

/// The first line that the program prints, if it succeeds.
[[nodiscard]] std::optional<std::string> first_line_from(const std::vector<std::string>& words);

/// Replaces this process, which passes on signals and the exit status by itself.
[[noreturn]] void become(const std::vector<std::string>& words);

}  // namespace shipscan::inspector
