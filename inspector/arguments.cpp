#include "arguments.hpp"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "platform/path.hpp"
#include "target.hpp"

namespace shipscan::inspector {
namespace {

constexpr std::array<std::string_view, 4> kFormats{"text", "json", "html", "sarif"};

std::optional<Format> format_named(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name);
  return found == kFormats.end() ? std::nullopt : std::optional(static_cast<Format>(found - kFormats.begin()));
}

void set_format(Arguments& arguments, const std::string& name) {
  const std::optional<Format> format = format_named(name);
  if (!format) throw UsageError("'" + name + "' is not one of text, json, html, sarif");
  arguments.format = *format;
}

std::string one_of(const std::string& value, std::initializer_list<std::string_view> choices) {
  if (std::ranges::count(choices, value) != 0) return value;
  std::string list;
  for (const std::string_view choice : choices) list.append(list.empty() ? "" : ", ").append(choice);
  throw UsageError("'" + value + "' is not one of " + list);
}

struct Option {
  const char* name;
  char letter;
  std::string_view value;  // Empty for a flag.
  std::string_view help;
  void (*take)(Arguments& into, const std::string& value);
};

using Text = const std::string&;

constexpr auto kOptions = std::to_array<Option>({
    {"serializer", 0, "NAME", "cloudpickle, pickle, forking, ray, dill, deepcopy (default: the job's)",
     [](Arguments& into, Text value) { into.serializer = value; }},  // Python checks it, since plug-ins add more.
    {"start-method", 0, "NAME", "fork, spawn or forkserver: assumed where the code names none",
     [](Arguments& into, Text value) { into.start_method = one_of(value, {"fork", "spawn", "forkserver"}); }},
    {"mode", 0, "MODE", "warn (the default), or error, which refuses before launch",
     [](Arguments& into, Text value) { into.mode = one_of(value, {"warn", "error"}); }},
    {"verify", 0, "", "also load what is shipped, and compare the copy with the original",
     [](Arguments& into, Text) { into.verify = true; }},
    {"report", 0, "FILE", "gather every process's findings in this .html or .json file",
     [](Arguments& into, Text value) { into.report = value; }},
    {"module", 'm', "", "the job is a module, as with python -m", [](Arguments& into, Text) { into.is_module = true; }},
    {"python", 0, "PATH", "the Python interpreter to use", [](Arguments& into, Text value) { into.python = value; }},
    {"user-folder", 0, "DIR", "Python code here is yours, even if it is installed; may be repeated",
     [](Arguments& into, Text value) { into.user_folders.push_back(value); }},
    {"type", 0, "NAME", "check this C++ class; may be repeated",
     [](Arguments& into, Text value) { into.types.push_back(value); }},
    {"lambda", 0, "FILE:LINE", "check the C++ lambda that starts on this line; may be repeated",
     [](Arguments& into, Text value) { into.lambdas.push_back(value); }},
    {"max-bytes", 0, "SIZE", "fail above this size, such as 500MB or 2GiB",
     [](Arguments& into, Text value) { into.max_bytes = parse_size(value); }},
    {"max-growth", 0, "LIMIT", "fail above this growth, such as 10% or 50MB",
     [](Arguments& into, Text value) { into.max_growth = parse_growth(value); }},
    {"silence", 0, "WHAT", "silence a code, or findings at or below a path; may be repeated",
     [](Arguments& into, Text value) { into.silence.push_back(value); }},
    {"format", 'f', "FORMAT", "text, json, html or sarif (default: as --output ends, or text)", set_format},
    {"output", 'o', "FILE", "write to this file", [](Arguments& into, Text value) { into.output = value; }},
    {"report-to", 0, "FILE", "write the JSON report to this file, and print none",
     [](Arguments& into, Text value) { into.report_to = value; }},
    {"top", 0, "N", "list up to N rows in text (default: 20)",
     [](Arguments& into, Text value) { into.rows = parse_count(value); }},
    {"no-source", 0, "", "quote no source lines", [](Arguments& into, Text) { into.source_lines = false; }},
    {"quiet", 'q', "", "print the text only if there is an error", [](Arguments& into, Text) { into.quiet = true; }},
    {"help", 'h', "", "show this help", [](Arguments& into, Text) { into.help = true; }},
});

std::vector<const Option*> options_of(const Command& command) {
  const std::string names = " " + std::string(command.options) + " help ";
  std::vector<const Option*> options;
  for (const Option& each : kOptions) {
    if (names.find(" " + std::string(each.name) + " ") != std::string::npos) options.push_back(&each);
  }
  return options;
}

// getopt_long()'s two tables. Each option is answered by its letter, or by a number above all letters.
class OptionReader {
 public:
  static constexpr int kEnd = -1;
  static constexpr int kOperand = 1;

  explicit OptionReader(const Command& command) : options_(options_of(command)) {
    constexpr int kAboveLetters = 256;
    for (const Option* each : options_) {
      const int key = each->letter != 0 ? each->letter : kAboveLetters + static_cast<int>(table_.size());
      table_.push_back({each->name, each->value.empty() ? no_argument : required_argument, nullptr, key});
      if (each->letter != 0) letters_ += std::string{each->letter} + (each->value.empty() ? "" : ":");
    }
    table_.push_back({});
  }

  [[nodiscard]] int next(std::span<char*> words) const {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread
    return getopt_long(static_cast<int>(words.size()), words.data(), letters_.c_str(), table_.data(), nullptr);
  }

  [[nodiscard]] const Option* find(int key) const {
    const auto index = static_cast<std::size_t>(std::ranges::find(table_, key, &option::val) - table_.begin());
    return index < options_.size() ? options_[index] : nullptr;
  }

 private:
  std::vector<const Option*> options_;
  std::vector<option> table_;
  std::string letters_ = "-:";  // Operands come in order, and errors are not printed.
};

void take(const Option& option, Arguments& into) {
  const std::string value = optarg != nullptr ? optarg : "";
  try {
    if (!option.value.empty() && value.empty()) throw UsageError("the value is empty");
    option.take(into, value);
  } catch (const std::runtime_error& error) {
    throw UsageError("--" + std::string(option.name) + ": " + error.what());
  }
}

}  // namespace

Arguments parse_arguments(const Command& command, std::span<char*> words, Arguments arguments) {
  const OptionReader reader(command);
  bool format_given = false;
  int rest = 1;
  for (int key = 0; (key = reader.next(words)) != OptionReader::kEnd; rest = optind) {
    const Option* option = reader.find(key);
    if (option != nullptr) {
      take(*option, arguments);
      format_given = format_given || option->take == set_format;
      continue;
    }
    // From a script on, every word is the script's.
    const std::string word = words[static_cast<std::size_t>(rest)];
    if (key == ':') throw UsageError(word + " needs a value");
    const bool operand = key == OptionReader::kOperand;
    if (operand &&
        (command.name == "run" || (command.name == "check" && takes_the_rest(word, arguments.under_python)))) {
      optind = rest;
      break;
    }
    if (!operand) throw UsageError(std::string(command.name) + " has no option " + word);
    arguments.operands.push_back(word);
  }
  arguments.operands.insert(arguments.operands.end(), words.begin() + optind, words.end());

  const std::string extension = platform::path_of(arguments.output).extension().string();
  if (!format_given && !extension.empty()) arguments.format = format_named(extension.substr(1)).value_or(Format::text);
  if (!arguments.report_to.empty()) {
    arguments.output = arguments.report_to;
    arguments.format = Format::json;
  }
  return arguments;
}

std::string describe_options(const Command& command) {
  constexpr std::size_t kHelpColumn = 26;
  const bool has_pages = command.options.find("silence") != std::string_view::npos;
  std::string text;
  for (const Option* each : options_of(command)) {
    std::string entry = each->letter != 0 ? std::string("  -") + each->letter + ", --" : "      --";
    entry += std::string(each->name) + " " + std::string(each->value);
    entry.resize(kHelpColumn, ' ');
    text += entry + std::string(each->take == set_format && !has_pages ? "text or json" : each->help) + "\n";
  }
  return text;
}

}  // namespace shipscan::inspector
