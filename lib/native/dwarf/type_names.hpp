// The names of the types that debug entries describe.
#pragma once

#include <string>
#include <string_view>

#include "native/dwarf/die.hpp"

namespace shipscan::dwarf {

/// A class's, enum's or typedef's name within its namespaces and classes, tidied: "std::vector<std::string>".
[[nodiscard]] std::string qualified_name(const Die& type);

/// The same without template arguments, and never an alias: "std::basic_string".
[[nodiscard]] std::string template_name(const Die& type);

/// Any type as people write it. Typedefs at namespace scope are kept: "SSL_CTX*".
[[nodiscard]] std::string spelled(const Die& type);

/// Equal for the entries of one class in different units.
[[nodiscard]] std::string identity(const Die& type);

/// Whether only its own unit can name it: it is unnamed, or inside a function or an anonymous namespace.
[[nodiscard]] bool is_local(const Die& type);

[[nodiscard]] bool is_closure(const Die& type);

/// The name of a data member as the source has it. GCC prefixes captures.
[[nodiscard]] std::string member_name(const Die& member, bool in_closure);

}  // namespace shipscan::dwarf
