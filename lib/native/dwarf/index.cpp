#include "native/dwarf/index.hpp"

#include <algorithm>
#include <optional>

namespace shipscan::dwarf {
namespace {

std::uintptr_t position_of(const Die& die) { return reinterpret_cast<std::uintptr_t>(die.id()); }

std::optional<std::uint64_t> static_address(const Die& variable) {
  const std::span<const Dwarf_Op> operations = variable.expression(DW_AT_location);
  if (operations.empty()) return std::nullopt;
  Dwarf_Addr address = operations[0].number;
  if (operations[0].atom == DW_OP_addrx) {
    Dwarf_Die die = variable.raw();
    Dwarf_Attribute location;
    Dwarf_Attribute entry;
    if (dwarf_getlocation_attr(dwarf_attr(&die, DW_AT_location, &location), operations.data(), &entry) != 0 ||
        dwarf_formaddr(&entry, &address) != 0) {
      return std::nullopt;
    }
  } else if (operations[0].atom != DW_OP_addr) {
    return std::nullopt;
  }
  if (operations.size() == 1) return address;
  // Clang merges small globals on aarch64, and then gives an offset into the merged one.
  const bool offset = operations.size() == 2 && operations[1].atom == DW_OP_plus_uconst;
  return offset ? std::optional(address + operations[1].number) : std::nullopt;
}

}  // namespace

Index::Index(Module& module, std::span<Dwarf* const> files) {
  for (Dwarf* file : files) {
    Dwarf_CU* unit = nullptr;
    std::uint8_t type = 0;
    Dwarf_Die top;
    while (file != nullptr && dwarf_get_units(file, unit, &unit, nullptr, &type, &top, nullptr) == 0) {
      if (type == DW_UT_skeleton) {
        has_split_units_ = true;
      } else if (top.addr != nullptr) {
        units_.emplace_back(top, &module);
      }
    }
  }
}

Die Index::variable_at(std::uint64_t address) { return find(variables_, address); }

Die Index::function_at(std::uint64_t address) { return find(functions_, address); }

Die Index::find(const ByAddress& entries, std::uint64_t address) {
  while (!entries.contains(address) && units_read_ < units_.size()) read_unit(units_[units_read_++]);
  return entries.contains(address) ? entries.at(address) : Die();
}

std::span<const Die> Index::classes_named(std::string_view name) {
  while (units_read_ < units_.size()) read_unit(units_[units_read_++]);
  const auto found = classes_.find(name);
  return found != classes_.end() ? std::span<const Die>(found->second) : std::span<const Die>();
}

const std::unordered_map<std::uint64_t, Die>& Index::variables() {
  while (units_read_ < units_.size()) read_unit(units_[units_read_++]);
  return variables_;
}

Die Index::parent_of(const Die& die) {
  const std::vector<Scope>& scopes = read_unit(die.unit());
  const auto next =
      std::ranges::lower_bound(scopes, position_of(die), {}, [](const Scope& scope) { return position_of(scope.die); });
  if (next == scopes.begin()) return {};
  auto index = static_cast<std::size_t>(next - scopes.begin()) - 1;
  while (scopes[index].end <= position_of(die)) index = scopes[index].parent;
  return index == 0 ? Die() : scopes[index].die;
}

const std::vector<Index::Scope>& Index::read_unit(const Die& unit) {
  const auto [entry, added] = scopes_.try_emplace(unit.id());
  std::vector<Scope>& scopes = entry->second;
  if (!added) return scopes;

  struct Level {
    Die next;
    std::size_t scope;
  };
  scopes.push_back({unit, UINTPTR_MAX, 0});
  for (std::vector<Level> levels{{unit.first_child(), 0}}; !levels.empty();) {
    const auto [die, parent] = levels.back();
    if (!die) {
      levels.pop_back();
      continue;
    }
    levels.back().next = die.next_sibling();
    const int tag = die.tag();
    if (tag == DW_TAG_variable) add_variable(die);
    if (tag == DW_TAG_lexical_block) levels.push_back({die.first_child(), parent});
    if (tag == DW_TAG_subprogram) add_function(die);
    const bool is_class = die.is_class();
    if (is_class && !die.is_declaration() && !die.name().empty()) {
      classes_[die.name().substr(0, die.name().find('<'))].push_back(die);
    }
    if (is_class || tag == DW_TAG_namespace || tag == DW_TAG_subprogram) {
      // The last entry of a block ends where the next one at any level starts.
      const auto open = std::find_if(levels.rbegin(), levels.rend(),
                                     [](const Level& level) { return static_cast<bool>(level.next); });
      scopes.push_back({die, open != levels.rend() ? position_of(open->next) : UINTPTR_MAX, parent});
      levels.push_back({die.first_child(), scopes.size() - 1});
    }
  }
  return scopes;
}

void Index::add_function(const Die& function) {
  if (!function.has(DW_AT_low_pc) && !function.has(DW_AT_ranges)) return;
  Dwarf_Die die = function.raw();
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
    functions_.try_emplace(begin, function);
  }
}

void Index::add_variable(const Die& variable) {
  if (!variable.has(DW_AT_location)) return;
  // Under -g1 a variable has no type, and another unit may describe it better.
  const auto address = static_address(variable);
  if (address && variable.type()) variables_.try_emplace(*address, variable);
}

}  // namespace shipscan::dwarf
