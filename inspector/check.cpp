// shipscan check
#include <algorithm>
#include <array>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#include "commands.hpp"
#include "output.hpp"
#include "policy.hpp"
#include "progress.hpp"
#include "python.hpp"
#include "report/printable.hpp"
#include "target.hpp"

#ifdef SHIPSCAN_WITH_NATIVE
#include "native/static_check/check_program.hpp"
#endif

namespace shipscan::inspector {
namespace {

Report check_program(const Arguments& arguments, [[maybe_unused]] const Policy& policy, const std::string& file) {
  if (arguments.operands.size() > 1) throw UsageError("a program is not run, so it takes no arguments");
  if (!arguments.serializer.empty() || !arguments.python.empty() || arguments.max_bytes) {
    throw UsageError("--serializer, --python and --max-bytes are for Python: a program is checked by its types alone");
  }
  if (!arguments.user_folders.empty()) throw UsageError("--user-folder is for Python");
  if (!arguments.start_method.empty()) throw UsageError("--start-method is for Python");
#ifdef SHIPSCAN_WITH_NATIVE
  const Progress progress("reading the debug info");
  return static_check::check_program(file, {arguments.types, arguments.lambdas}, policy.paths());
#else
  throw std::runtime_error(file + ": " SHIPSCAN_WHY_NOT_NATIVE);
#endif
}

// A script may well have a --format of its own, so this is only said, and nothing is taken from it.
void mention_misplaced_options(const std::vector<std::string>& operands) {
  constexpr auto kOwnOptions =
      std::to_array<std::string_view>({"--format", "--serializer", "--start-method", "--max-bytes", "--silence"});
  for (const std::string& word : operands) {
    const std::string name = word.substr(0, word.find('='));
    if (std::ranges::count(kOwnOptions, name) == 0) continue;
    std::cerr << "shipscan: note: " << name << " goes to the script; shipscan's own options come before "
              << report::printable(operands.front()) << '\n';
  }
}

}  // namespace

int check(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("check needs a program, a script, or module:object");
  const Policy policy(arguments);
  const Target target = target_of(arguments.operands.front(), arguments.under_python);
  std::optional<Report> report;
  if (target.kind == Target::Kind::program) {
    report = check_program(arguments, policy, target.file);
  } else {
    if (!arguments.types.empty() || !arguments.lambdas.empty()) {
      throw UsageError("--type and --lambda are for C++ programs; name a Python object as script.py:NAME");
    }
    mention_misplaced_options(arguments.operands);
    report = check_in_python(arguments);
  }
  return report ? deliver(arguments, policy.apply(*report), target.file) : kCouldNotCheck;
}

}  // namespace shipscan::inspector
