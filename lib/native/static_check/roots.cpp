#include "native/static_check/roots.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::static_check {
namespace {

namespace fs = std::filesystem;
using dwarf::Die;

std::uint64_t line_of(const Die& die) { return die.number(DW_AT_decl_line).value_or(0); }

std::string as_written(std::string name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(kAnonymous)) != std::string::npos;) name.erase(at, kAnonymous.size());
  return dwarf::comparable(name);
}

// A name that is whole wins over one that only ends alike. A template's name stands for all its instances.
std::vector<Die> types_named(const TypeCatalog& catalog, const std::string& text) {
  const std::string name = dwarf::tidy(text.starts_with("::") ? text.substr(2) : text);
  const std::string bare = dwarf::without_arguments(name);
  const std::string last = bare.substr(bare.rfind(':') + 1);
  const std::string wanted = as_written(name);
  std::vector<Die> whole;
  std::vector<Die> partial;
  for (const Die& type : catalog.named) {
    if (bare_name(type) != last) continue;
    const std::string own = as_written(name == bare ? dwarf::template_name(type) : dwarf::qualified_name(type));
    if (own == wanted) whole.push_back(type);
    if (own.ends_with("::" + wanted) && type.is_class()) partial.push_back(type);
  }
  if (whole.empty() && partial.empty()) {
    throw std::runtime_error("its debug info defines no type " + text +
                             "; compilers describe only the types that a program uses");
  }
  return whole.empty() ? partial : whole;
}

std::vector<Die> lambdas_at(const TypeCatalog& catalog, const std::string& place) {
  const std::size_t colon = place.rfind(':');
  std::uint64_t line = 0;
  const char* end = place.data() + place.size();
  if (colon == std::string::npos || std::from_chars(place.data() + colon + 1, end, line).ptr != end || line == 0) {
    throw std::runtime_error("name a lambda as FILE:LINE, such as train.cpp:41, and not as '" + place + "'");
  }
  const std::string file = fs::path(place.substr(0, colon)).lexically_normal().string();
  const std::string absolute = (fs::current_path() / file).lexically_normal().string();
  std::vector<Die> found;
  std::set<std::uint64_t> others;
  for (const Die& closure : catalog.closures) {
    const std::string own = closure.file();
    if (own != absolute && own != file && !own.ends_with("/" + file)) continue;
    if (line_of(closure) == line) found.push_back(closure);
    others.insert(line_of(closure));
  }
  if (!found.empty()) return found;
  if (others.empty()) throw std::runtime_error("its debug info describes no lambda in " + file);
  const auto distance = [line](std::uint64_t other) { return std::max(other, line) - std::min(other, line); };
  throw std::runtime_error("its debug info describes no lambda that starts at " + place + "; the nearest is on line " +
                           std::to_string(*std::ranges::min_element(others, {}, distance)));
}

}  // namespace

std::vector<Die> roots_of(const TypeCatalog& catalog, const Selection& selection) {
  std::vector<Die> roots;
  for (const std::string& name : selection.types)
    std::ranges::copy(types_named(catalog, name), std::back_inserter(roots));
  for (const std::string& place : selection.lambdas)
    std::ranges::copy(lambdas_at(catalog, place), std::back_inserter(roots));
  if (roots.empty()) roots = catalog.shipped;
  if (roots.empty()) {
    throw std::runtime_error(
        "its debug info shows no type passed to inspect, require, pack or launch; name one with --type or --lambda");
  }
  // A class with linkage is the same in every unit. Any other may differ, as a template's lambda does.
  std::set<std::string> seen;
  std::set<const void*> entries;
  std::erase_if(roots, [&](const Die& root) {
    const bool alike =
        root.is_class() && !root.is_declaration() && !dwarf::is_local(root) && !root.name().ends_with('>');
    return !entries.insert(root.id()).second || (alike && !seen.insert(dwarf::identity(root)).second);
  });
  std::ranges::stable_sort(roots, {}, [](const Die& root) { return std::pair(root.file(), line_of(root)); });
  return roots;
}

}  // namespace shipscan::static_check
