#include "python.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "commands.hpp"
#include "core/codes.hpp"
#include "platform/file.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"
#include "policy.hpp"

namespace shipscan::inspector {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

// With its flags.
Words find_interpreter(const Arguments& arguments) {
  if (!arguments.python.empty()) {
    if (const auto named = platform::find_program(arguments.python)) return {*named};
    throw std::runtime_error("--python: there is no program " + arguments.python);
  }
  if (!arguments.caller.empty()) return arguments.caller;
  if (const auto found = platform::find_python()) return {*found};
  throw std::runtime_error("there is no Python on PATH; name the interpreter with --python");
}

[[noreturn]] void lacks_package(const std::string& python) {
  throw std::runtime_error(python + " cannot import shipscan; install the package there, or choose with --python");
}

// Without the package Python would exit with 1, which means that errors were found.
Words package_command(const Arguments& arguments) {
  Words words = find_interpreter(arguments);
  const std::string probe =
      "import importlib.util as u, sys; s = u.find_spec('shipscan'); sys.exit(not (s and s.origin))";
  if (words != arguments.caller && !platform::first_line_from({words.front(), "-c", probe}))
    lacks_package(words.front());
  words.insert(words.end(), {"-m", "shipscan._cli"});
  return words;
}

// The words that start Python, then the request in the form that python/shipscan/_cli/request.py reads.
Words with_request(Words words, const std::string& command, const Arguments& arguments, const std::string& report,
                   const Words& operands) {
  words.push_back(command);
  const auto add = [&words](const std::string& name, const std::string& value) {
    if (!value.empty()) words.push_back(name + "=" + value);
  };
  add("report", report);
  add("serializer", arguments.serializer);
  add("start_method", arguments.start_method);
  add("mode", arguments.mode);
  add("verify", arguments.verify ? "yes" : "");
  add("is_module", arguments.is_module ? "yes" : "");
  for (const std::string& folder : arguments.user_folders) add("user_folders", folder);
  for (const std::string& what : arguments.silence)
    add(core::code_named(what) ? "silence_codes" : "silence_paths", what);
  words.emplace_back("--");
  words.insert(words.end(), operands.begin(), operands.end());
  return words;
}

// A job's report does not list what is silenced until the job has run, so a misspelt code is refused beforehand.
void check_silenced(const Arguments& arguments) {
  [[maybe_unused]] const Policy checked(arguments);
  for (const std::string& what : arguments.silence) {
    std::string code = what;
    std::ranges::replace(code, '_', '-');
    if (code != what && core::code_named(code)) throw UsageError("--silence: that code is spelt " + code);
  }
}

class ScratchFolder {
 public:
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code error;
    fs::remove_all(path_, error);
  }

  [[nodiscard]] fs::path file(const char* name) const { return path_ / name; }

 private:
  fs::path path_ = platform::make_scratch_folder();
};

// `python -m shipscan._cli`, which imports nothing from the current folder. It is a script in a folder of our own,
// since -m and -c put the current folder first on sys.path, and from 3.13 on -c imports linecache before its first
// statement. PYTHONPATH may name the current folder too, often by an empty entry; then it is searched last.
constexpr int kNoPackage = 3;
constexpr std::string_view kStarter = R"(import os, sys
if __name__ == "__main__":
    sys.path.sort(key=lambda folder: os.path.realpath(folder) == os.getcwd())
    import importlib.util, runpy
    spec = importlib.util.find_spec("shipscan")
    if not (spec and spec.origin and spec.submodule_search_locations):
        sys.exit(3)
    runpy.run_module("shipscan._cli", run_name="__main__", alter_sys=True)
)";

std::string write_starter(const ScratchFolder& scratch) {
  const fs::path path = scratch.file("start-shipscan.py");
  if (!(std::ofstream(path) << kStarter << std::flush)) throw std::runtime_error("cannot write " + path.string());
  return path.string();
}

std::string early_end(const platform::Ending& ending) {
  const std::string end = ending.status ? "ended with status " + std::to_string(*ending.status)
                                        : "was ended by signal " + std::to_string(*ending.signal);
  return "Python " + end + " before anything was checked";
}

}  // namespace

std::optional<Report> check_in_python(const Arguments& arguments) {
  const Words python = package_command(arguments);
  const ScratchFolder scratch;
  const std::string saved = scratch.file("report.json").string();
  const platform::Ending ending =
      platform::run_child(with_request(python, "check", arguments, saved, arguments.operands));
  if (ending.status == kCouldNotCheck) return std::nullopt;
  if (fs::exists(platform::path_of(saved))) return report_on_file(saved);
  throw std::runtime_error(arguments.operands.front() + ": " + early_end(ending));
}

std::optional<Linted> lint_in_python(const Arguments& arguments, const std::vector<std::string>& paths) {
  Words python = find_interpreter(arguments);
  const ScratchFolder scratch;
  const std::string saved = scratch.file("report.json").string();
  python.push_back(write_starter(scratch));
  const platform::Ending ending = platform::run_child(with_request(python, "lint", arguments, saved, paths));
  if (ending.status && fs::exists(platform::path_of(saved)))
    return Linted{report_on_file(saved), ending.status != kCouldNotCheck};
  if (ending.status == kCouldNotCheck) return std::nullopt;
  if (ending.status == kNoPackage) lacks_package(python.front());
  throw std::runtime_error(early_end(ending));
}

int run(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("run needs a script, or -m and a module");
  check_silenced(arguments);
  return platform::become(
      with_request(package_command(arguments), "run", arguments, arguments.report, arguments.operands));
}

}  // namespace shipscan::inspector
