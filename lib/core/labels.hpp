// What a reader tells the Recorder about the things it meets. The reader owns each Type and Edge, and keeps it alive
// and in place until the report is finished: the Recorder compares them by address.
#pragma once

#include <shipscan/report.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shipscan::core {

struct Type {
  std::string name;      ///< As people write it.
  std::string file{};    ///< Where it is defined, for Options::library_folders and user_folders.
  bool library = false;  ///< Whether it is library code, unless those options say otherwise.
  std::string help{};    ///< If set, the fix for any error whose path ends at such a value, whatever fails inside it.
  std::optional<Code> blamed_as{};  ///< If set, paths end at such a value, and every error there has this code.

  /// Set on the root's: where a library's object holds one of the user's, the path names the library's members between
  /// them, so that it can be evaluated.
  bool spells_out_paths = false;
};

/// A way from a value to one of its parts.
struct Edge {
  /// A path segment: "dataset", "[2]", "['key']". Empty for a library's member that not even the size tree shows.
  std::string name;

  /// The type that declares the member. It tells library internals from the user's names, and where a chain recurs.
  /// Null for elements, keys and other names that belong to no type.
  const Type* owner = nullptr;

  std::optional<Location> location{};
};

/// Which element of a container is being entered.
struct Element {
  /// How it is shown if it has no string key that may be.
  enum class Form : std::uint8_t {
    index,     ///< "[3]", by its position.
    position,  ///< "[#3]", where "[3]" would be a subscript that means something else.
    number,    ///< "[10]", by its integer key.
    constant,  ///< "[None]": `key` is no string, but the language's own word for the key.
  };

  std::uint64_t position = 0;
  std::string_view key{};  ///< Its string key, if any; shown only if it looks like a name. Valid until it is left.
  bool own_row = false;    ///< Keeps it out of "[*]" in the size tree.
  Form form = Form::index;
  std::int32_t number = 0;
};

/// Something wrong with the current value. An empty message or help is taken from the table of codes.
struct Problem {
  Code code{};
  std::string message{};
  std::string help{};
  std::string detail{};
};

}  // namespace shipscan::core
