// The command line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "quantities.hpp"

namespace shipscan::inspector {

enum class Format : std::uint8_t { text, json, html, sarif };

struct Arguments {
  std::vector<std::string> operands;  ///< For a script: the script, then its own arguments.
  bool help = false;
  Format format = Format::text;
  std::string output;
  bool quiet = false;
  bool source_lines = true;
  std::size_t rows = 20;
  std::optional<std::uint64_t> max_bytes;
  std::optional<Growth> max_growth;
  std::vector<std::string> silence;
  std::vector<std::string> user_folders;
  std::vector<std::string> types;
  std::vector<std::string> lambdas;
  std::string serializer;
  std::string start_method;
  std::string mode;
  std::string report;
  bool verify = false;
  std::string python;
  bool is_module = false;
  std::string report_to;
  std::vector<std::string> caller;  ///< The Python that started this command, with its flags; or empty.
  bool under_python = false;        ///< It was started as `python -m shipscan`.
};

/// The command line is wrong. The message gets a pointer to the help.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view help;     ///< Usage and description; the options are added from their own table.
  std::string_view options;  ///< Their long names, with spaces between.
  int (*run)(const Arguments&);
};

/// `words` starts with the command's name. `arguments` has what came before that.
[[nodiscard]] Arguments parse_arguments(const Command& command, std::span<char*> words, Arguments arguments);

/// One entry for each of the command's options.
[[nodiscard]] std::string describe_options(const Command& command);

}  // namespace shipscan::inspector
