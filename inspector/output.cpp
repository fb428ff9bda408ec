#include "output.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <system_error>

#include "commands.hpp"
#include "platform/path.hpp"
#include "report/sarif.hpp"

namespace shipscan::inspector {
namespace {

bool to_stdout(const Arguments& arguments) { return arguments.output.empty() || arguments.output == "-"; }

std::string content_of(const Arguments& arguments, const Forms& forms) {
  if (arguments.format == Format::text) {
    return forms.text({to_stdout(arguments) && report::wants_colour(std::cout), arguments.rows});
  }
  if (arguments.format == Format::json) return forms.json() + "\n";
  if (!forms.html) throw UsageError("this command writes only text and json");
  return arguments.format == Format::html ? forms.html() : forms.sarif() + "\n";
}

}  // namespace

void protect_inputs(const Arguments& arguments) {
  for (const std::string& operand : arguments.operands) {
    for (const std::string& input : {operand, operand.substr(0, operand.rfind(':'))}) {
      std::error_code error;
      if (std::filesystem::equivalent(platform::path_of(input), platform::path_of(arguments.output), error)) {
        throw UsageError("--output would overwrite " + input);
      }
    }
  }
}

void write_output(const Arguments& arguments, const std::string& content) {
  std::ofstream file;
  if (!to_stdout(arguments)) file.open(platform::path_of(arguments.output), std::ios::binary);
  std::ostream& out = to_stdout(arguments) ? std::cout : file;
  if (!(out << content << std::flush)) {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            "cannot write to " + (to_stdout(arguments) ? "stdout" : arguments.output));
  }
}

int deliver(const Arguments& arguments, const Forms& forms) {
  const bool hushed = arguments.quiet && forms.ok && arguments.format == Format::text && to_stdout(arguments);
  if (!hushed) write_output(arguments, content_of(arguments, forms));
  if (!forms.ok && !to_stdout(arguments) && arguments.report_to.empty()) {
    std::cerr << forms.text({report::wants_colour(std::cerr), arguments.rows});
  }
  return forms.ok ? kClean : kErrorsFound;
}

int deliver(const Arguments& arguments, const Report& report, const std::string& subject) {
  return deliver(arguments, {report.ok(), [&](const report::TextStyle& style) { return text_of(report, style); },
                             [&] { return report.to_json(); }, [&] { return report.to_html(); },
                             [&] { return report::sarif_of(report, subject, version()); }});
}

}  // namespace shipscan::inspector
