// Writes results where, and as, the command line says.
#pragma once

#include <shipscan/report.hpp>

#include <functional>
#include <string>

#include "arguments.hpp"
#include "report/text.hpp"

namespace shipscan::inspector {

/// Throws if --output names a file that is to be read.
void protect_inputs(const Arguments& arguments);

/// To --output, or else to stdout. Throws if not all of it could be written.
void write_output(const Arguments& arguments, const std::string& content);

/// One result, in the form of each --format.
struct Forms {
  bool ok = true;
  std::function<std::string(const report::TextStyle&)> text;
  std::function<std::string()> json;
  std::function<std::string()> html{};  ///< This and `sarif` may be empty.
  std::function<std::string()> sarif{};
};

/// Returns the exit status. If errors go to a file, stderr gets their text too, so that a CI log says why it failed.
int deliver(const Arguments& arguments, const Forms& forms);

/// `subject` is the file that the report is on.
int deliver(const Arguments& arguments, const Report& report, const std::string& subject);

}  // namespace shipscan::inspector
