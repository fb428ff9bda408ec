#include "native/dwarf/dynamic_type.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "host/memory_probe.hpp"
#include "native/abi/itanium.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::dwarf {
namespace {

constexpr std::string_view kVtablePrefix = "_ZTV";

// Link-time optimisation appends ".lto_priv.0" or ".llvm.123" to local symbols.
std::string without_suffix(std::string_view symbol) { return std::string(symbol.substr(0, symbol.find('.'))); }

bool is_member_of(std::string_view symbol, const VtableName& name) {
  const std::string member = abi::demangle(without_suffix(symbol));
  if (!member.starts_with(name.demangled + "::")) return false;
  // Not a member of a nested or local class of it.
  const std::string_view rest = std::string_view(member).substr(name.demangled.size() + 2);
  return rest.starts_with("operator") || split_scopes(rest).size() == 1;
}

// Whether the linkage names of the class's members agree with `name`. GCC gives none to members of local classes.
std::optional<bool> linkage_agrees(const Die& candidate, const VtableName& name) {
  for (Die member = candidate.first_child(); member; member = member.next_sibling()) {
    // A template's demangled name starts with its return type.
    if (member.tag() != DW_TAG_subprogram || member.name().ends_with('>')) continue;
    const std::string symbol(member.text(DW_AT_linkage_name));
    if (!abi::demangle(symbol).empty()) return is_member_of(symbol, name);
  }
  return std::nullopt;
}

Die enclosing_function(Die die) {
  while (die && die.tag() != DW_TAG_subprogram) die = die.scope();
  return die;
}

bool spelling_agrees(const Die& candidate, const VtableName& name) {
  if (comparable(qualified_name(candidate)) != comparable(name.demangled)) return false;
  // A local class's name starts with Z. Clang's LTO can drop the enclosing function, so its absence proves nothing.
  if (const Die function = enclosing_function(candidate)) {
    const std::string_view bare = function.name().substr(0, function.name().find('<'));
    return name.mangled.starts_with('Z') && name.demangled.find(bare) != std::string::npos;
  }
  const std::vector<std::string_view> scopes = split_scopes(name.demangled);
  return name.mangled.starts_with('Z') ||
         is_local(candidate) == (std::ranges::count(scopes, "(anonymous namespace)") > 0);
}

// The class that defines one of the table's functions. Folded code proves nothing, so each symbol at the function's
// address must be this class's, and no name may come twice, as it would for two files' classes of one name.
Die owner_of_a_virtual(const Program& program, const VtableName& name) {
  Module* home = program.module_at(name.vtable);
  const Symbol* table = home->symbols().around(name.vtable - home->bias());
  if (table == nullptr) return {};
  const abi::Address end = home->bias() + table->address + table->size;
  for (abi::Address slot = name.vtable; slot + abi::kWord <= end; slot += abi::kWord) {
    const abi::Address code = abi::load_word(slot);
    if (!program.is_code(code)) continue;
    Module* module = program.module_at(code);
    std::vector<std::string> symbols;
    for (const Symbol& symbol : module->symbols().at(code - module->bias())) {
      if (!symbol.name.ends_with(".localalias")) symbols.push_back(without_suffix(symbol.name));
    }
    std::ranges::sort(symbols);
    const auto ours = [&name](const std::string& symbol) { return is_member_of(symbol, name); };
    if (symbols.empty() || !std::ranges::all_of(symbols, ours) ||
        std::ranges::adjacent_find(symbols) != symbols.end()) {
      continue;
    }
    const Die owner = module->index().function_at(code - module->bias()).scope();
    if (owner.is_class() && !owner.is_declaration()) return owner;
  }
  return {};
}

// The source file that the symbol table names for a virtual table with internal linkage. LTO and nvcc lose it.
std::string source_of(Module& home, const VtableName& name) {
  constexpr auto kSources = std::to_array<std::string_view>({".cpp", ".cc", ".cxx", ".c++", ".C"});
  const Symbol* table = home.symbols().around(name.vtable - home.bias());
  if (table == nullptr || (!name.internal && !name.mangled.starts_with('Z'))) return {};
  const std::filesystem::path source(table->source);
  const bool usable = std::ranges::count(kSources, source.extension().string()) > 0 &&
                      source.string().find(".cudafe") == std::string::npos;
  return usable ? source.filename().string() : "";
}

}  // namespace

std::optional<VtableName> name_of_vtable(const Program& program, abi::Address vtable) {
  Module* home = program.module_at(vtable);
  if (home == nullptr) return std::nullopt;
  host::MemoryProbe memory;
  VtableName name{vtable, abi::type_name_of(vtable, memory), "", false};
  if (name.mangled.empty()) {
    // Under -fno-rtti the slot is null, and only the symbol has the name.
    if (abi::load_word(vtable - abi::kWord) != 0) return std::nullopt;
    const Symbol* table = home->symbols().around(vtable - abi::kWord - home->bias());
    if (table != nullptr && !table->name.starts_with(kVtablePrefix)) return std::nullopt;
    if (table != nullptr) name.mangled = without_suffix(table->name.substr(kVtablePrefix.size()));
  }
  name.internal = name.mangled.starts_with('*') || name.mangled.find("_GLOBAL__N") != std::string::npos ||
                  name.mangled.find("$_") != std::string::npos;
  if (name.mangled.starts_with('*')) name.mangled.erase(0, 1);
  name.demangled = abi::demangle(name.mangled);
  return name;
}

Lookup dynamic_type(const Program& program, const VtableName& name) {
  Module& home = *program.module_at(name.vtable);
  if (name.demangled.empty()) {
    return {name.mangled.empty() ? Lookup::Outcome::undescribed : Lookup::Outcome::ambiguous, {}, &home};
  }
  if (const Die owner = owner_of_a_virtual(program, name)) return {Lookup::Outcome::found, owner, &home};

  const std::string last_name = without_arguments(split_scopes(tidy(name.demangled)).back());
  const std::string source = source_of(home, name);
  for (Module* module : program.modules(home)) {
    std::vector<Die> candidates;
    // tidy() turns a few templates into their aliases, but those classes are known by name before they get here.
    for (const Die& candidate : module->index().classes_named(last_name)) {
      const Die unit = candidate.unit();
      if (!source.empty() && unit.tag() == DW_TAG_compile_unit &&
          std::filesystem::path(unit.name()).filename() != source) {
        continue;
      }
      const std::optional<bool> agrees = linkage_agrees(candidate, name);
      if (agrees ? *agrees : spelling_agrees(candidate, name)) candidates.push_back(candidate);
    }
    if (!candidates.empty()) return only_type(std::move(candidates), *module);
    if (name.internal) break;
  }
  return {Lookup::Outcome::undescribed, {}, &home};
}

}  // namespace shipscan::dwarf
