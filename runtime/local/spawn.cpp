#include "runtime/local/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>

namespace shipscan::runtime {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string own_executable() {
  const std::string link = "/proc/" + std::to_string(getpid()) + "/exe";
  std::error_code error;
  const std::filesystem::path path = std::filesystem::read_symlink(link, error);
  return std::filesystem::equivalent(path, link, error) ? path.string() : link;
}

pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment,
            std::initializer_list<Redirection> redirections) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const auto [from, to] : redirections) posix_spawn_file_actions_adddup2(&files, from, to);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t process = 0;
  const int error = posix_spawn(&process, command.front().c_str(), &files, &attributes, pointers_to(command).data(),
                                pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "shipscan: cannot start " + command.front());
  return process;
}

std::string describe_end(int status) {
  if (!WIFSIGNALED(status)) return "exited with status " + std::to_string(WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  const bool crashed =
      signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGFPE || signal == SIGILL;
  const char* name = strsignal(signal);  // NOLINT(concurrency-mt-unsafe)
  return std::string(crashed ? "crashed with" : "was killed by") + " signal " + std::to_string(signal) + " (" + name +
         ")" + (signal == SIGKILL ? ", perhaps for lack of memory" : "");
}

}  // namespace shipscan::runtime
