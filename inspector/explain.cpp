// shipscan explain
#include <shipscan/codes.hpp>

#include <algorithm>
#include <cctype>
#include <string>

#include "commands.hpp"
#include "core/codes.hpp"
#include "lessons.hpp"
#include "output.hpp"
#include "report/json.hpp"

namespace shipscan::inspector {
namespace {

std::string severity_of(const CodeInfo& code) { return code.severity == Severity::error ? "error" : "warning"; }

std::string label_of(const CodeInfo& code) { return severity_of(code) + "[" + std::string(code.name) + "]"; }

// Takes the code as a report prints it, and as C++ spells it, too.
const CodeInfo& find_code(const std::string& text) {
  std::string name = text.substr(text.find('[') + 1);
  name = name.substr(0, name.find(']'));
  for (char& c : name) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (const std::optional<Code> code = core::code_named(name)) return info(*code);

  constexpr std::size_t kTellingLength = 3;
  std::string similar;
  for (const CodeInfo& code : core::all_codes()) {
    if (name.size() < kTellingLength) break;
    if (code.name.find(name) != std::string_view::npos || code.name.starts_with(name.substr(0, kTellingLength))) {
      similar.append(similar.empty() ? "" : " or ").append(code.name);
    }
  }
  throw std::runtime_error("there is no code '" + text + "'; " +
                           (similar.empty() ? "`shipscan explain` lists them" : "did you mean " + similar + "?"));
}

std::string explanation(const CodeInfo& code, const report::TextStyle& style) {
  const std::string name(code.name);
  return label_of(code) + ": " + std::string(code.message) + "\n  help: " + std::string(code.help) + "\n\n" +
         without_markup(lesson_on(code), style.colour) + "\n" +
         (code.severity == Severity::error ? "This is an error: require() raises, and `shipscan check` exits with 1."
                                           : "This is a warning: require() and `shipscan check` let it pass.") +
         " To silence it:\n\n    shipscan ... --silence " + name + "\n    shipscan.inspect(obj, silence_codes=[\"" +
         name + "\"])\n    shipscan::inspect(task, {.silence_codes = {\"" + name + "\"}})\n";
}

std::string list_of_codes() {
  std::size_t width = 0;
  for (const CodeInfo& code : core::all_codes()) width = std::max(width, label_of(code).size() + 2);
  std::string text;
  for (const CodeInfo& code : core::all_codes()) {
    const std::string label = label_of(code);
    text.append(label).append(width - label.size(), ' ').append(code.message) += '\n';
  }
  return text;
}

report::Json json_of(const CodeInfo& code) {
  return {{"code", code.name},
          {"severity", severity_of(code)},
          {"message", code.message},
          {"help", code.help},
          {"explanation", lesson_on(code)}};
}

}  // namespace

int explain(const Arguments& arguments) {
  if (arguments.operands.size() > 1) throw UsageError("explain takes one code");
  const CodeInfo* code = arguments.operands.empty() ? nullptr : &find_code(arguments.operands.front());
  const auto text = [code](const report::TextStyle& style) {
    return code != nullptr ? explanation(*code, style) : list_of_codes();
  };
  const auto json = [code] {
    if (code != nullptr) return report::dump(json_of(*code));
    report::Json all = report::Json::array();
    for (const CodeInfo& each : core::all_codes()) all.push_back(json_of(each));
    return report::dump(all);
  };
  return deliver(arguments, {true, text, json});
}

}  // namespace shipscan::inspector
