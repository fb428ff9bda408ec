// What the user and the adapters have told shipscan about types.
#pragma once

#include <shipscan/declare.hpp>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/labels.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// Classes are keyed by dwarf::identity(), except where the user gave a name.
struct Declarations {
  std::map<std::string, shape::Handle> handles_by_type;
  std::map<std::string, core::Problem> handles_by_name;
  std::map<std::pair<std::string, std::string>, detail::Extent> extents;  ///< By class and member.
  std::set<std::string> singles;
  std::map<std::string, detail::Codec> codecs;
  std::map<std::string, detail::Codec> base_codecs;
  std::map<std::string, std::map<detail::Anchor, detail::Support>> supports;  ///< By the class's bare name.
  std::map<std::pair<std::string, std::string>, detail::Rebuild> rebuilt;     ///< By class and member.
  std::vector<const AdapterRule*> adapters;

  /// Each Plan::declaration that those above give rise to.
  std::set<std::string> made;

  /// Set if a handle was registered from code with no debug info. Reports must then not say "ok".
  std::optional<core::Problem> unreadable;
};

// How declarations are named in a payload, and to a user whose receiver lacks one.
inline std::string handle_declaration(const std::string& type) { return "register_handle for " + type; }
inline std::string codec_declaration(const std::string& type) { return "a codec for " + type; }
inline std::string base_codec_declaration(const std::string& type) { return "declare_base_codec for " + type; }
inline std::string support_declaration(const std::string& name) { return "a header that covers " + name; }
inline std::string rebuilt_declaration(const std::string& type, const std::string& member) {
  return "declare_rebuilt for " + member + " of " + type;
}

}  // namespace shipscan::native
