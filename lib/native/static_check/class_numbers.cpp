#include "native/static_check/class_numbers.hpp"

#include <algorithm>

#include "native/dwarf/type_search.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::static_check {

ClassNumbers::ClassNumbers(const TypeCatalog& catalog) {
  // A plan that a member's name has shaped, as in `Handle log_fd`, has another origin, and so stays apart.
  for (const dwarf::Die& type : catalog.named) {
    if (type.is_class()) by_origin_.emplace(native::Planner::origin_of(type, native::Hint::none).entry, type);
  }
}

std::size_t ClassNumbers::of(const native::Plan& plan, const native::shape::Record& record) {
  // A typedef's plan is a copy, with the same edges. Names would not do: two lambdas on one line have the same.
  const auto named = std::ranges::find_if(record.steps, &native::Field::edge);
  const void* description = named != record.steps.end() ? static_cast<const void*>(named->edge) : &plan;
  const auto [entry, added] = by_description_.try_emplace(description, by_description_.size() + 1);
  if (!added) return entry->second;

  const auto type = by_origin_.find(plan.origin.entry);
  if (type != by_origin_.end() && !dwarf::involves_local(type->second)) {
    const std::string name = plan.identity + "@" + plan.type.file + ":" + std::to_string(plan.size);
    entry->second = by_name_.try_emplace(name, entry->second).first->second;
  }
  return entry->second;
}

}  // namespace shipscan::static_check
