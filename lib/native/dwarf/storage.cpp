#include "native/dwarf/storage.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/dwarf/layout.hpp"
#include "native/dwarf/lifetime.hpp"

namespace shipscan::dwarf {
namespace {

std::vector<Die> parts_with_data(const Die& type) {
  std::vector<Die> parts = type.children();
  std::erase_if(parts, [](const Die& child) {
    return (!is_data_member(child) && child.tag() != DW_TAG_inheritance) || is_empty_class(child.type());
  });
  return parts;
}

bool is_storage(const Die& member) {
  return std::max<std::size_t>(member.number(DW_AT_alignment).value_or(1), alignment_of(member.type())) >= abi::kWord &&
         is_raw_bytes(member.type());
}

bool holds_pointer(const Die& root) {
  std::set<const void*> seen;
  for (std::vector<Die> open{root}; !open.empty();) {
    const Die type = open.back().stripped();
    open.pop_back();
    if (!seen.insert(type.id()).second) continue;
    if (type.tag() == DW_TAG_pointer_type || type.tag() == DW_TAG_reference_type) return true;
    if (type.tag() == DW_TAG_array_type) open.push_back(type.type());
    if (!type.is_class()) continue;
    for (const Die& part : parts_with_data(type)) {
      // Such storage may in turn hide one of this class's arguments.
      if (is_storage(part)) std::ranges::copy(template_arguments(type), std::back_inserter(open));
      open.push_back(part.type());
    }
  }
  return false;
}

bool may_keep_address(const Die& root) {
  for (std::vector<Die> open{root}; !open.empty();) {
    const Die declared = open.back();
    const Die type = declared.stripped();
    open.pop_back();
    if (address_typedef(declared) || (type.is_class() && has_written_destructor(type))) return true;
    if (type.tag() == DW_TAG_array_type) open.push_back(type.type());
    if (!type.is_class()) continue;
    for (const Die& part : parts_with_data(type)) open.push_back(part.type());
  }
  return false;
}

}  // namespace

bool is_raw_bytes(const Die& root) {
  for (std::vector<Die> open{root}; !open.empty();) {
    const Die type = open.back().stripped();
    open.pop_back();
    if (type.tag() == DW_TAG_array_type) {
      if (type.type().stripped().number(DW_AT_byte_size) == 1) return true;
      open.push_back(type.type());
    }
    const std::vector<Die> parts = type.is_class() ? parts_with_data(type) : std::vector<Die>();
    if (parts.size() != 1 && type.tag() != DW_TAG_union_type) continue;
    for (const Die& part : parts) open.push_back(part.type());
  }
  return false;
}

Die address_typedef(Die type) {
  for (; type.tag() == DW_TAG_typedef || type.tag() == DW_TAG_array_type || type.tag() == DW_TAG_enumeration_type ||
         is_qualifier(type.tag());
       type = type.type()) {
    if (type.tag() == DW_TAG_typedef && type.name().ends_with("intptr_t")) return type;
  }
  return {};
}

bool keeps_plain_arguments(const Die& holder, std::size_t size) {
  const auto is_function_pointer = [](const Die& part) {
    return part.type().stripped().type().stripped().tag() == DW_TAG_subroutine_type;
  };
  if (std::ranges::any_of(parts_with_data(holder), is_function_pointer)) return false;
  bool any = false;
  for (Die type = holder; type.is_class(); type = type.scope()) {
    for (const Die& argument : template_arguments(type)) {
      const Die value = argument.stripped();
      if (value.number(DW_AT_byte_size).value_or(size + 1) > size || is_empty_class(value)) continue;
      if (holds_pointer(value) || may_keep_address(value)) return false;
      any = true;
    }
  }
  return any;
}

bool may_hide_pointers(const Die& holder, const Die& member, std::size_t member_size) {
  const auto fits = [&](const Die& argument) {
    const Die type = argument.stripped();
    return type.number(DW_AT_byte_size).value_or(abi::kWord) <= member_size && holds_pointer(type);
  };
  return is_storage(member) && std::ranges::any_of(template_arguments(holder), fits);
}

}  // namespace shipscan::dwarf
