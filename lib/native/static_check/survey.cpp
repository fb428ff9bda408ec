#include "native/static_check/survey.hpp"

#include "native/dwarf/layout.hpp"
#include "native/dwarf/type_names.hpp"

namespace shipscan::static_check {
namespace {

using dwarf::Die;

void add_class(const Die& type, Survey& survey) {
  if (type.is_declaration()) return;
  if (dwarf::is_closure(type)) {
    survey.closures.push_back(type);
  } else if (!type.name().empty()) {
    survey.named.push_back(type);
  }
  if (type.has(DW_AT_containing_type)) survey.polymorphic.push_back(type);
}

// For what is declared in shipscan's own namespace.
void add_own(const Die& die, Survey& survey) {
  const std::string_view name = bare_name(die);
  if (die.tag() == DW_TAG_variable) {
    const Die target = die.type().stripped().type();
    if (name == "shipped_root" && target) survey.shipped.push_back(target);
    if (name == "anchor" && target) survey.anchored.push_back(target);
    if (name == "kTorchRegistered") survey.has_torch_adapter = true;
  } else if (die.tag() == DW_TAG_subprogram) {
    const std::vector<Die> arguments = dwarf::template_arguments(die);
    if (!arguments.empty()) survey.calls.emplace_back(name, arguments.front());
  }
}

}  // namespace

std::string_view bare_name(const Die& die) { return die.name().substr(0, die.name().find('<')); }

Survey survey_of(dwarf::Module& module) {
  struct Level {
    Die next;
    bool own;
  };
  Survey survey;
  for (const Die& unit : module.index().units()) {
    for (std::vector<Level> levels{{unit.first_child(), false}}; !levels.empty();) {
      const auto [die, own] = levels.back();
      if (!die) {
        levels.pop_back();
        continue;
      }
      levels.back().next = die.next_sibling();
      const int tag = die.tag();
      if (own) add_own(die, survey);
      if (tag == DW_TAG_typedef) survey.named.push_back(die);
      if (die.is_class()) add_class(die, survey);
      if (tag == DW_TAG_namespace) {
        levels.push_back({die.first_child(), own || (levels.size() == 1 && die.name() == "shipscan")});
      } else if (die.is_class() || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
        levels.push_back({die.first_child(), false});
      }
    }
  }
  return survey;
}

}  // namespace shipscan::static_check
