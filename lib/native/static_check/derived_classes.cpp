#include "native/static_check/derived_classes.hpp"

#include <set>

#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::static_check {

using dwarf::Die;
using native::Plan;

DerivedClasses::DerivedClasses(const TypeCatalog& catalog, native::Planner& planner) : planner_(&planner) {
  std::map<const void*, std::string> names;
  for (const Die& derived : catalog.polymorphic) {
    for (Die child = derived.first_child(); child; child = child.next_sibling()) {
      if (child.tag() != DW_TAG_inheritance) continue;
      const Die base = child.type().stripped();
      const auto [name, added] = names.try_emplace(base.id());
      if (added) name->second = dwarf::comparable(dwarf::qualified_name(base));
      by_base_.emplace(name->second, Link{base, derived});
    }
  }
}

const std::vector<const Plan*>& DerivedClasses::of(const Plan& base) {
  const auto [entry, added] = known_.try_emplace(&base);
  std::vector<const Plan*>& found = entry->second;
  if (!added) return found;
  std::set<std::string> seen;
  const auto add_children = [&](const Plan& parent) {
    for (auto [link, end] = by_base_.equal_range(parent.identity); link != end; ++link) {
      const auto& [named_base, derived] = link->second;
      // Two files may each have a class of this name to themselves.
      if (dwarf::is_local(named_base) && named_base.file() != parent.type.file) continue;
      if (seen.insert(dwarf::identity(derived)).second) found.push_back(&planner_->plan_of(derived));
    }
  };
  add_children(base);
  for (std::size_t i = 0; i < found.size(); ++i) add_children(*found[i]);
  return found;
}

}  // namespace shipscan::static_check
