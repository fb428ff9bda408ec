// Starts a program without forking this one.
#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <string>
#include <vector>

namespace shipscan::runtime {

/// If the file has been rebuilt meanwhile, this still leads to the one that is running.
[[nodiscard]] std::string own_executable();

struct Redirection {
  int from;
  int to;
};

/// It gets no input, default signals, and a process group of its own, so that Ctrl-C reaches only this process. Throws
/// std::system_error.
[[nodiscard]] pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment,
                          std::initializer_list<Redirection> redirections);

/// How a process has ended, from its wait status: "exited with status 3".
[[nodiscard]] std::string describe_end(int status);

}  // namespace shipscan::runtime
