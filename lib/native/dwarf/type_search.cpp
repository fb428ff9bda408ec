#include "native/dwarf/type_search.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "native/dwarf/layout.hpp"
#include "native/dwarf/source_origin.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::dwarf {
namespace {

using Outcome = Lookup::Outcome;

// Equal for two entries only if a walk cannot tell them apart. Names are not enough, at any depth: two files may each
// have their own `Impl` behind a `std::unique_ptr<Impl>`. A class with linkage is defined alike everywhere.
std::string fingerprint(const Die& root) {
  std::string print;
  std::map<const void*, std::size_t> numbers;
  std::vector<Die> types;
  const auto mention = [&](const Die& type) {
    const auto [entry, added] = numbers.try_emplace(type.id(), types.size());
    if (added) types.push_back(type);
    print += "#" + std::to_string(entry->second);
  };
  const auto mention_class_in = [&](Die type) {
    // Every step is spelled, since one typedef's name can stand for different types in two files.
    for (print += spelled(type); type && !type.is_class(); print += "=" + spelled(type)) type = type.type();
    if (type && (is_local(type) || type.name().ends_with('>'))) mention(type);
  };
  mention(root);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Die type = types[i];
    print += "\n";
    for (const Die& argument : template_arguments(type)) mention_class_in(argument);
    if (i > 0 && is_library_file(type.file())) continue;
    print += ":" + std::to_string(type.number(DW_AT_byte_size).value_or(0));
    for (const Die& child : type.children()) {
      if ((!is_data_member(child) && child.tag() != DW_TAG_inheritance) || child.has(DW_AT_artificial)) continue;
      print += " " + std::string(child.name()) + "@" + std::to_string(offset_of(child));
      mention_class_in(child.type());
    }
  }
  return print;
}

// What must agree between definitions of a class with linkage, whichever compiler described them.
std::string outline(const Die& type) {
  std::string text = std::to_string(type.number(DW_AT_byte_size).value_or(0));
  for (const Die& child : type.children()) {
    if (is_data_member(child) && !child.has(DW_AT_artificial)) text += " " + std::string(child.name());
  }
  return text;
}

}  // namespace

bool involves_local(const Die& root) {
  std::set<const void*> seen;
  for (std::vector<Die> open{root}; !open.empty();) {
    Die type = open.back();
    open.pop_back();
    while (type && !type.is_class()) type = type.type();
    if (!type || !seen.insert(type.id()).second) continue;
    if (is_local(type)) return true;
    std::ranges::copy(template_arguments(type), std::back_inserter(open));
    if (type.scope().is_class()) open.push_back(type.scope());
  }
  return false;
}

Lookup only_type(std::vector<Die> candidates, Module& module) {
  if (candidates.empty()) return {Outcome::undescribed, {}, &module};
  if (candidates.size() > 1) {
    const auto describe = std::ranges::any_of(candidates, involves_local) ? fingerprint : outline;
    std::set<std::string> seen;
    std::erase_if(candidates, [&](const Die& candidate) { return !seen.insert(describe(candidate)).second; });
  }
  if (candidates.size() > 1) return {Outcome::ambiguous, {}, &module, std::move(candidates)};
  return {Outcome::found, candidates.front(), &module};
}

Lookup anchored_type(const Program& program, abi::Address anchor) {
  Module* module = program.module_at(anchor);
  if (module == nullptr) return {};
  const Die type = module->index().variable_at(anchor - module->bias()).type().stripped().type();
  return {type ? Outcome::found : Outcome::undescribed, type, module};
}

Lookup definition_of(const Program& program, const Die& declaration) {
  const std::string_view name = declaration.name();
  const std::string wanted = comparable(qualified_name(declaration));
  const bool local = involves_local(declaration) || name.find("(anonymous namespace)") != std::string_view::npos ||
                     name.find("lambda") != std::string_view::npos;
  for (Module* module : program.modules(declaration.module())) {
    std::vector<Die> candidates;
    for (const Die& candidate : module->index().classes_named(name.substr(0, name.find('<')))) {
      if (is_local(candidate) != is_local(declaration) || (local && candidate.unit() != declaration.unit())) continue;
      if (comparable(qualified_name(candidate)) == wanted) candidates.push_back(candidate);
    }
    if (!candidates.empty()) return only_type(std::move(candidates), *module);
    if (local) break;
  }
  return {Outcome::undescribed, {}, &declaration.module()};
}

Lookup managed_type(const Program& program, abi::Address manager, std::string_view name) {
  if (!program.is_code(manager)) return {};
  Module* module = program.module_at(manager);
  const std::uint64_t address = manager - module->bias();

  // Without RTTI, managers of different types can be the same code. One manager can have several symbols too, which
  // differ only after its name.
  std::set<std::string_view> owners;
  std::set<std::string_view> symbols;
  for (const Symbol& symbol : module->symbols().at(address)) {
    if (symbol.name.ends_with(".localalias")) continue;
    owners.insert(symbol.name.substr(0, symbol.name.rfind(name)));
    const bool namesake = !symbols.insert(symbol.name.substr(0, symbol.name.find('.'))).second;  // Of another file.
    if (owners.size() > 1 || namesake) return {Outcome::ambiguous, {}, module};
  }

  const Die function = module->index().function_at(address);
  const Die owner = function.scope();
  if (!owner) return {Outcome::undescribed, {}, module};
  if (function.name() != name) return {};
  const std::vector<Die> arguments = template_arguments(owner);
  if (arguments.empty()) return {Outcome::undescribed, {}, module};
  return {Outcome::found, arguments.back(), module};
}

}  // namespace shipscan::dwarf
