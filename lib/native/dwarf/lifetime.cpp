#include "native/dwarf/lifetime.hpp"

#include <algorithm>
#include <vector>

#include "native/dwarf/layout.hpp"

namespace shipscan::dwarf {
namespace {

bool is_destructor(const Die& die) { return die.tag() == DW_TAG_subprogram && die.name().starts_with('~'); }

// In a local class, GCC lists a function's code beside its declaration, which alone says how it came about.
bool is_written_destructor(const Die& die) {
  return is_destructor(die) && !die.has(DW_AT_abstract_origin) && !die.has(DW_AT_artificial) &&
         die.number(DW_AT_defaulted) != DW_DEFAULTED_in_class;
}

// Clang says this of a class whose copying and destruction are both trivial.
bool is_passed_by_value(const Die& type) { return type.number(DW_AT_calling_convention) == DW_CC_pass_by_value; }

}  // namespace

bool has_written_destructor(const Die& type) {
  return !is_passed_by_value(type) && std::ranges::any_of(type.children(), is_written_destructor);
}

bool is_trivially_destructible(const Die& type) {
  for (std::vector<Die> open{type}; !open.empty();) {
    const Die part = open.back().stripped();
    open.pop_back();
    if (part.tag() == DW_TAG_array_type) open.push_back(part.type());
    if (!part.is_class() || is_passed_by_value(part)) continue;
    if (part.is_declaration()) return false;  // Only a class with a virtual table is left undescribed.
    for (Die child = part.first_child(); child; child = child.next_sibling()) {
      if (is_written_destructor(child) || (is_destructor(child) && child.number(DW_AT_virtuality).value_or(0) != 0)) {
        return false;
      }
      if (is_data_member(child) || child.tag() == DW_TAG_inheritance) open.push_back(child.type());
    }
  }
  return true;
}

bool has_own_operator_delete(const Die& type) {
  for (std::vector<Die> open{type}; !open.empty();) {
    const Die part = open.back().stripped();
    open.pop_back();
    for (Die child = part.first_child(); child; child = child.next_sibling()) {
      if (child.tag() == DW_TAG_inheritance) open.push_back(child.type());
      if (child.tag() == DW_TAG_subprogram && child.name().starts_with("operator delete") &&
          !child.has(DW_AT_deleted)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace shipscan::dwarf
