#include "python.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "commands.hpp"
#include "policy.hpp"
#include "process.hpp"

namespace shipscan::inspector {
namespace {

namespace fs = std::filesystem;

std::string find_interpreter(const Arguments& arguments) {
  if (!arguments.python.empty()) {
    if (const auto named = find_program(arguments.python)) return *named;
    throw std::runtime_error("--python: there is no program " + arguments.python);
  }
  std::vector<std::string> candidates{"python3", "python"};
#ifdef SHIPSCAN_INSTALLED_BY_PIP  // Then it belongs to its environment, active or not, as any script there does.
  std::error_code error;
  // In a wheel, a script in the environment's bin/ starts this program, and passes its own path on as the name.
  const fs::path name = program_invocation_name;
  fs::path command = fs::canonical(name.has_parent_path() ? name : "/proc/self/exe", error);
  candidates.insert(candidates.begin(), command.replace_filename("python3"));
#endif
  for (const std::string& candidate : candidates) {
    if (const auto found = find_program(candidate)) return *found;
  }
  throw std::runtime_error("there is no python3 on PATH; name the interpreter with --python");
}

[[noreturn]] void lacks_package(const std::string& python) {
  throw std::runtime_error(python + " cannot import shipscan; install the package there, or choose with --python");
}

// Without the package Python would exit with 1, which means that errors were found.
std::vector<std::string> package_command(const Arguments& arguments, const std::string& command) {
  const std::string python = find_interpreter(arguments);
  const std::string probe =
      "import importlib.util as u, sys; s = u.find_spec('shipscan'); sys.exit(not (s and s.origin))";
  if (!first_line_from({python, "-c", probe})) lacks_package(python);
  std::vector<std::string> words{python, "-m", "shipscan", command};
  for (const std::string& folder : arguments.user_folders) words.push_back("--user-folder=" + folder);
  return words;
}

class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::absolute(fs::temp_directory_path()) / "shipscan-XXXXXX") {
    if (mkdtemp(path_.data()) != nullptr) return;
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), "cannot make the folder " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code error;
    fs::remove_all(path_, error);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// `python -m shipscan`, which imports nothing from the current folder. It is a script in a folder of our own, since -m
// and -c put the current folder first on sys.path, and from 3.13 on -c imports linecache before its first statement.
// PYTHONPATH may name the current folder too, often by an empty entry; then it is searched last.
constexpr int kNoPackage = 3;
constexpr std::string_view kStarter = R"(import os, sys
if __name__ == "__main__":
    sys.path.sort(key=lambda folder: os.path.realpath(folder) == os.getcwd())
    import importlib.util, runpy
    spec = importlib.util.find_spec("shipscan")
    if not (spec and spec.origin and spec.submodule_search_locations):
        sys.exit(3)
    runpy.run_module("shipscan", run_name="__main__", alter_sys=True)
)";

std::string write_starter(const ScratchFolder& scratch) {
  std::string path = scratch.path() + "/start-shipscan.py";
  if (!(std::ofstream(path) << kStarter << std::flush)) throw std::runtime_error("cannot write " + path);
  return path;
}

// What Python prints goes to stderr. If that is closed, Python keeps a script's output off stdout by itself.
int run_python(const std::vector<std::string>& words) {
  return run_child(words, fcntl(STDERR_FILENO, F_GETFD) < 0 ? STDOUT_FILENO : STDERR_FILENO);
}

bool exited_with(int status, int code) { return WIFEXITED(status) && WEXITSTATUS(status) == code; }

std::string early_end(int status) {
  const std::string end = WIFEXITED(status) ? "ended with status " + std::to_string(WEXITSTATUS(status))
                                            : "was ended by signal " + std::to_string(WTERMSIG(status));
  return "Python " + end + " before anything was checked";
}

}  // namespace

std::optional<Report> check_in_python(const Arguments& arguments) {
  std::vector<std::string> words = package_command(arguments, "check");
  const ScratchFolder scratch;
  const std::string saved = scratch.path() + "/report.json";
  words.insert(words.end(), {"--report-to", saved});
  if (!arguments.serializer.empty()) words.insert(words.end(), {"--serializer", arguments.serializer});
  if (!arguments.start_method.empty()) words.insert(words.end(), {"--start-method", arguments.start_method});
  words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());

  const int status = run_python(words);
  if (exited_with(status, kCouldNotCheck)) return std::nullopt;
  if (fs::exists(saved)) return report_on_file(saved);
  throw std::runtime_error(arguments.operands.front() + ": " + early_end(status));
}

std::optional<Linted> lint_in_python(const Arguments& arguments, const std::vector<std::string>& paths) {
  const std::string python = find_interpreter(arguments);
  const ScratchFolder scratch;
  const std::string saved = scratch.path() + "/report.json";
  std::vector<std::string> words{python, write_starter(scratch), "lint", "--report-to", saved};
  if (!arguments.start_method.empty()) words.insert(words.end(), {"--start-method", arguments.start_method});
  words.emplace_back("--");
  words.insert(words.end(), paths.begin(), paths.end());

  const int status = run_python(words);
  if (WIFEXITED(status) && fs::exists(saved))
    return Linted{report_on_file(saved), !exited_with(status, kCouldNotCheck)};
  if (exited_with(status, kCouldNotCheck)) return std::nullopt;
  if (exited_with(status, kNoPackage)) lacks_package(python);
  throw std::runtime_error(early_end(status));
}

int run(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("run needs a script, or -m and a module");
  [[maybe_unused]] const Policy checked(arguments);  // A bad --silence is refused as the other commands refuse it.
  std::vector<std::string> words = package_command(arguments, "run");
  if (arguments.verify) words.emplace_back("--verify");
  if (!arguments.report.empty()) words.push_back("--report=" + arguments.report);
  for (const std::string& what : arguments.silence) words.push_back("--silence=" + what);
  if (!arguments.mode.empty()) words.insert(words.end(), {"--mode", arguments.mode});
  words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());
  become(words);
}

}  // namespace shipscan::inspector
