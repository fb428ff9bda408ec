#include "platform/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#ifdef __APPLE__
extern char** environ;
#endif

namespace shipscan::platform {
namespace {

bool is_program(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

std::vector<char*> argv_of(const std::vector<std::string>& words) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return argv;
}

[[noreturn]] void cannot_start(const std::vector<std::string>& words, int cause) {
  throw std::system_error(cause, std::generic_category(), "cannot start " + words.front());
}

// While it lives, these signals wait to be asked for.
class HeldSignals {
 public:
  HeldSignals() {
    // Were it ignored, as a parent may leave it, no status would be kept. With no handler, macOS may drop it.
    std::signal(SIGCHLD, [](int) {});
    sigemptyset(&held_);
    sigaddset(&held_, SIGCHLD);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held_, number);
    }
    pthread_sigmask(SIG_BLOCK, &held_, &earlier_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

  [[nodiscard]] const sigset_t& earlier_mask() const { return earlier_; }

  struct Received {
    int number = 0;
    bool by_the_child_too = false;  // As one from the terminal is.
  };

  [[nodiscard]] Received wait() const {
#ifdef __linux__
    siginfo_t signal{};
    while (sigwaitinfo(&held_, &signal) < 0) {
    }
    return {signal.si_signo, signal.si_code == SI_KERNEL};
#else
    int number = 0;
    while (sigwait(&held_, &number) != 0) {
    }
    return {number, (number == SIGINT || number == SIGQUIT) && tcgetpgrp(STDIN_FILENO) == getpgrp()};
#endif
  }

 private:
  sigset_t held_{};
  sigset_t earlier_{};
};

#ifdef __linux__
// SIGKILL cannot be passed on, so the child asks for its own when this process ends. posix_spawn() cannot do that.
pid_t spawn(const std::vector<std::string>& words, int output, const sigset_t& mask) {
  const std::vector<char*> argv = argv_of(words);
  const pid_t parent = getpid();
  std::array<int, 2> failure{};  // A pipe, which a successful exec closes.
  if (pipe2(failure.data(), O_CLOEXEC) != 0) cannot_start(words, errno);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    const int report = fcntl(failure[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);  // With streams closed, it may be stdout.
    dup2(output, STDOUT_FILENO);
    if (output != failure[0] && output != failure[1]) fcntl(STDOUT_FILENO, F_SETFD, 0);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    execv(argv.front(), argv.data());
    const int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  int error = child < 0 ? errno : 0;
  close(failure[1]);
  if (read(failure[0], &error, sizeof error) > 0) waitpid(child, nullptr, 0);
  close(failure[0]);
  if (error != 0) cannot_start(words, error);
  return child;
}
#else
pid_t spawn(const std::vector<std::string>& words, int output, const sigset_t& mask) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawn(&child, words.front().c_str(), &actions, &attributes, argv_of(words).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(words, error);
  return child;
}
#endif

Ending run_with_output(const std::vector<std::string>& words, int output) {
  const HeldSignals signals;
  const pid_t child = spawn(words, output, signals.earlier_mask());
  int status = 0;
  int stop = 0;
  do {
    const HeldSignals::Received signal = signals.wait();
    if (signal.number == SIGCHLD) continue;
    if (signal.number != SIGUSR1 && signal.number != SIGUSR2) stop = signal.number;  // Those two are the script's own.
    if (!signal.by_the_child_too) kill(child, signal.number);
  } while (waitpid(child, &status, WNOHANG) == 0);
  if (stop != 0) throw Interrupted(stop);
  return WIFEXITED(status) ? Ending{WEXITSTATUS(status)} : Ending{std::nullopt, WTERMSIG(status)};
}

int nameless_file() {
#ifdef __linux__
  return memfd_create("output", MFD_CLOEXEC);  // A container may have no folder to write in.
#else
  std::string path = std::filesystem::temp_directory_path() / "shipscan-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
#endif
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? std::optional(name) : std::nullopt;
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): the command has one thread
  std::istringstream folders(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string candidate = std::filesystem::path(folder.empty() ? "." : folder) / name;
    if (is_program(candidate)) return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> find_python() {
  const std::optional<std::string> found = find_program("python3");
  return found ? found : find_program("python");
}

Ending run_child(const std::vector<std::string>& words) {
  return run_with_output(words, fcntl(STDERR_FILENO, F_GETFD) < 0 ? STDOUT_FILENO : STDERR_FILENO);
}

std::optional<std::string> first_line_from(const std::vector<std::string>& words) {
  constexpr std::size_t kLongestLine = 256;
  const int output = nameless_file();
  if (output < 0) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  const Ending ending = run_with_output(words, output);
  std::string text(kLongestLine, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(output, text.data(), text.size(), 0), 0)));
  close(output);
  return ending.status == 0 ? std::optional(text.substr(0, text.find('\n'))) : std::nullopt;
}

int become(const std::vector<std::string>& words) {
  execv(words.front().c_str(), argv_of(words).data());
  cannot_start(words, errno);
}

}  // namespace shipscan::platform
