#include <algorithm>
#include <exception>
#include <iostream>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "commands.hpp"
#include "output.hpp"
#include "platform/console.hpp"
#include "platform/process.hpp"
#include "report/printable.hpp"

namespace shipscan::inspector {
namespace {

int fail(const std::string& cause) {
  std::cerr << "shipscan: " << report::printable(cause) << '\n';
  return kCouldNotCheck;
}

int print(const std::string& text) {
  write_output({}, text);
  return kClean;
}

int print_help(const Command& command) {
  return print(std::string(command.help) + "\noptions:\n" + describe_options(command));
}

const Command& command_named(const std::string& name) {
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command != commands().end()) return *command;
  std::string names;
  for (const Command& each : commands()) names.append(names.empty() ? "" : ", ").append(each.name);
  throw std::runtime_error("'" + name + "' is not a command; start with one of " + names);
}

// The Python package puts its interpreter and that one's flags first, each as --caller=WORD, and then -m if it was run
// so.
Arguments take_caller(std::span<char*>& words) {
  constexpr std::string_view kOption = "--caller=";
  Arguments arguments;
  for (; !words.empty() && std::string_view(words.front()).starts_with(kOption); words = words.subspan(1)) {
    arguments.caller.emplace_back(words.front() + kOption.size());
  }
  arguments.under_python = !arguments.caller.empty() && arguments.caller.back() == "-m";
  if (arguments.under_python) arguments.caller.pop_back();
  return arguments;
}

int dispatch(std::span<char*> words) {
  const Arguments caller = take_caller(words);
  if (words.empty()) {
    std::cerr << overview();
    return kCouldNotCheck;
  }
  const std::string name = words.front();
  if (name == "--version" || name == "-V") return print("shipscan " + std::string(version()) + "\n");
  if (name == "--help" || name == "-h" || name == "help") {
    return words.size() > 1 ? print_help(command_named(words[1])) : print(overview());
  }
  const Command& command = command_named(name);
  try {
    const Arguments arguments = parse_arguments(command, words, caller);
    if (arguments.help) return print_help(command);
    protect_inputs(arguments);
    return command.run(arguments);
  } catch (const UsageError& error) {
    return fail(error.what() + ("; see `shipscan " + name + " --help`"));
  }
}

int exit_status_of(std::span<char*> words) {
  constexpr int kEndedBySignal = 128;
  try {
    return dispatch(words);
  } catch (const platform::Interrupted& interrupted) {
    return kEndedBySignal + interrupted.signal;
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}

}  // namespace
}  // namespace shipscan::inspector

int main(int argc, char** argv) {
  return shipscan::platform::run_in_console(argc, argv, shipscan::inspector::exit_status_of);
}
