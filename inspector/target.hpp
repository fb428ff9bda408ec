// What the operand of `shipscan check` stands for.
#pragma once

#include <cstdint>
#include <string>

namespace shipscan::inspector {

struct Target {
  enum class Kind : std::uint8_t { program, script, module };
  Kind kind;
  std::string file;  ///< For a module, where its source would lie below the current folder.
};

/// Throws std::runtime_error, which names the cause, if it is none of them. Under `python -m`, a file of no known kind
/// is a script, as it is for Python itself.
[[nodiscard]] Target target_of(const std::string& word, bool under_python);

/// Whether the words after this one are its own arguments: a script's always, and a module's under `python -m`.
[[nodiscard]] bool takes_the_rest(const std::string& word, bool under_python);

}  // namespace shipscan::inspector
