#include "native/plan/refusals.hpp"

#include <utility>

#include "core/own_files.hpp"

namespace shipscan::native {
namespace {

using dwarf::DebugInfo;
using Outcome = dwarf::Lookup::Outcome;

core::Problem undescribed(dwarf::Module& module, const std::string& name) {
  const std::string flags =
      "-g -femit-class-debug-always (GCC) or -g -fstandalone-debug (Clang), as the CMake target shipscan::shipscan "
      "does";
  const std::string file = module.name();
  switch (module.debug_info()) {
    case DebugInfo::absent:
      return {
          Code::no_debug_info, file + " has no debug info: it was built without -g, or stripped",
          "compile with " + flags + "; if you strip it, keep the debug file beside it (objcopy --add-gnu-debuglink)"};
    case DebugInfo::split:
      return {Code::no_debug_info, file + " keeps debug info in .dwo files, which shipscan does not read",
              "add -gno-split-dwarf, and compile with " + flags};
    case DebugInfo::file_gone:
      return {Code::no_debug_info, file + " was replaced or removed after it was loaded, or cannot be read",
              "restart the program, and leave its libraries in place while it runs"};
    case DebugInfo::present:
      break;
  }
  return {Code::no_debug_info,
          "the debug info of " + file + " does not describe " + (name.empty() ? "this type" : name),
          "compile every file that uses the type with " + flags};
}

core::Problem ambiguous(const dwarf::Lookup& lookup, const std::string& name) {
  if (lookup.rivals.empty()) {
    return {Code::ambiguous_type, "", "link with --icf=safe instead of --icf=all, or compile without -fno-rtti"};
  }
  constexpr std::size_t kMostListed = 3;
  std::string places;
  for (std::size_t i = 0; i < lookup.rivals.size() && i < kMostListed; ++i) {
    const dwarf::Die& rival = lookup.rivals[i];
    places += (i == 0 ? "" : ", ") + core::display_path(rival.file()) + ":" +
              std::to_string(rival.number(DW_AT_decl_line).value_or(0));
  }
  return {Code::ambiguous_type,
          std::to_string(lookup.rivals.size()) + " different classes are named " + name +
              ", and nothing says which one this is",
          "give them different names (" + places + "), or link without LTO and --icf=all"};
}

}  // namespace

core::Problem problem_of(const dwarf::Lookup& failed, const std::string& name) {
  if (failed.outcome == Outcome::undescribed) return undescribed(*failed.module, name);
  if (failed.outcome == Outcome::ambiguous) return ambiguous(failed, name);
  return {.code = Code::dangling_pointer, .detail = "not a live object"};
}

Plan refuse(const dwarf::Lookup& failed, const std::string& name) {
  // The first word is taken to be its own, so that an object with several holders is reported once.
  return {.type = {name},
          .shape = shape::Refused{problem_of(failed, name)},
          .size = abi::kWord,
          .data_size = abi::kWord,
          .is_class = true};
}

const Plan& not_an_object() {
  static const auto* const plan = new Plan(refuse({}, ""));
  return *plan;
}

Plan hiding_storage(const Plan& bytes) {
  return {.type = bytes.type,
          .shape = unsupported("this builds its values inside an array of bytes, where shipscan cannot follow them",
                               "use std::vector, std::optional or std::variant, or give the type a codec with "
                               "shipscan::declare_codec"),
          .size = bytes.size,
          .data_size = bytes.data_size,
          .alignment = bytes.alignment};
}

shape::Refused unsupported(std::string message, std::string help) {
  return {{Code::unsupported_type, std::move(message), std::move(help)}};
}

}  // namespace shipscan::native
