// shipscan lint
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "commands.hpp"
#include "output.hpp"
#include "platform/path.hpp"
#include "policy.hpp"
#include "python.hpp"

namespace shipscan::inspector {
namespace {

// The operands do not name every file that is read: folders are searched, and imports are followed.
void protect_source(const std::string& output) {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::canonical(platform::path_of(output), error);
  if (error) return;
  for (const std::filesystem::path& file : {platform::path_of(output), target}) {
    if (file.extension() == ".py" || file.extension() == ".ipynb" || file.filename() == "pyproject.toml") {
      throw UsageError("--output would overwrite " + output);
    }
  }
}

}  // namespace

int lint(const Arguments& arguments) {
  const Policy policy(arguments);
  protect_source(arguments.output);
  const std::vector<std::string> paths =
      arguments.operands.empty() ? std::vector<std::string>{"."} : arguments.operands;
  const std::optional<Linted> linted = lint_in_python(arguments, paths);
  if (!linted) return kCouldNotCheck;
  const int status = deliver(arguments, policy.apply(linted->report), paths.front());
  return status == kClean && !linted->whole ? kCouldNotCheck : status;
}

}  // namespace shipscan::inspector
