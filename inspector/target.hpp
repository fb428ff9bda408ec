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

/// Throws std::runtime_error, which names the cause, if it is none of them.
[[nodiscard]] Target target_of(const std::string& word);

/// Whether the words after this one are a script's own arguments.
[[nodiscard]] bool names_a_script(const std::string& word);

}  // namespace shipscan::inspector
