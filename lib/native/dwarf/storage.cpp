#include "native/dwarf/storage.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/dwarf/layout.hpp"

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

bool has_plain_argument(const Die& holder, std::size_t size) {
  for (Die type = holder; type.is_class(); type = type.scope()) {
    const auto fits = [size](const Die& argument) {
      const Die value = argument.stripped();
      return value.number(DW_AT_byte_size).value_or(size + 1) <= size && !is_empty_class(value) &&
             !holds_pointer(value);
    };
    if (std::ranges::any_of(template_arguments(type), fits)) return true;
  }
  return false;
}

bool may_hide_pointers(const Die& holder, const Die& member, std::size_t member_size) {
  const auto fits = [&](const Die& argument) {
    const Die type = argument.stripped();
    return type.number(DW_AT_byte_size).value_or(abi::kWord) <= member_size && holds_pointer(type);
  };
  return is_storage(member) && std::ranges::any_of(template_arguments(holder), fits);
}

}  // namespace shipscan::dwarf
