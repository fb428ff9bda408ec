#include "native/static_check/type_catalog.hpp"

#include "native/dwarf/layout.hpp"
#include "native/dwarf/type_names.hpp"

namespace shipscan::static_check {
namespace {

using dwarf::Die;

void add_class(const Die& type, TypeCatalog& catalog) {
  if (type.is_declaration()) return;
  if (dwarf::is_closure(type)) {
    catalog.closures.push_back(type);
  } else if (!type.name().empty()) {
    catalog.named.push_back(type);
  }
  if (type.has(DW_AT_containing_type)) catalog.polymorphic.push_back(type);
}

// For what is declared in shipscan's own namespace.
void add_own(const Die& die, TypeCatalog& catalog) {
  const std::string_view name = bare_name(die);
  if (die.tag() == DW_TAG_variable) {
    const Die target = die.type().stripped().type();
    if (name == "shipped_root" && target) catalog.shipped.push_back(target);
    if (name == "anchor" && target) catalog.anchored.push_back(target);
    if (name == "kTorchRegistered") catalog.has_torch_adapter = true;
  } else if (die.tag() == DW_TAG_subprogram) {
    const std::vector<Die> arguments = dwarf::template_arguments(die);
    if (!arguments.empty()) catalog.calls.emplace_back(name, arguments);
  }
}

}  // namespace

std::string_view bare_name(const Die& die) { return die.name().substr(0, die.name().find('<')); }

TypeCatalog catalog_of(dwarf::Module& module) {
  struct Level {
    Die next;
    bool own;
  };
  TypeCatalog catalog;
  for (const Die& unit : module.index().units()) {
    for (std::vector<Level> levels{{unit.first_child(), false}}; !levels.empty();) {
      const auto [die, own] = levels.back();
      if (!die) {
        levels.pop_back();
        continue;
      }
      levels.back().next = die.next_sibling();
      const int tag = die.tag();
      if (own) add_own(die, catalog);
      if (tag == DW_TAG_typedef) catalog.named.push_back(die);
      if (die.is_class()) add_class(die, catalog);
      if (tag == DW_TAG_namespace) {
        levels.push_back({die.first_child(), own || (levels.size() == 1 && die.name() == "shipscan")});
      } else if (die.is_class() || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
        levels.push_back({die.first_child(), false});
      }
    }
  }
  return catalog;
}

}  // namespace shipscan::static_check
