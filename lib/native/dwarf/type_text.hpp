// Type names as text. GCC, Clang and the demangler each spell a type in their own way; these functions level that.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shipscan::dwarf {

/// The name as people write it: no default template arguments, inline namespaces or enclosing functions, and
/// `std::string` for the template behind it. Every closure type is "lambda".
[[nodiscard]] std::string tidy(std::string_view name);

/// For showing only: `FILE` for `_IO_FILE`, and the like.
[[nodiscard]] std::string familiar(std::string name);

/// Equal for two spellings of one type. Local types of the same name, and lambdas, are not told apart.
[[nodiscard]] std::string comparable(std::string_view name);

/// Splits at each `::` outside brackets.
[[nodiscard]] std::vector<std::string_view> split_scopes(std::string_view name);

/// "std::vector" for "std::vector<int>". Give it a tidy or a qualified name.
[[nodiscard]] std::string without_arguments(std::string_view name);

/// "int" for "std::map<int, long>".
[[nodiscard]] std::string_view first_argument(std::string_view name);

}  // namespace shipscan::dwarf
