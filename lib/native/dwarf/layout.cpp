#include "native/dwarf/layout.hpp"

#include <algorithm>
#include <bit>

#include "native/abi/memory.hpp"

namespace shipscan::dwarf {
namespace {

bool is_plain_base(const Die& die) { return die.tag() == DW_TAG_inheritance && !is_virtual_base(die); }

std::optional<Part> find_name(const Part& within, std::string_view name) {
  std::vector<Part> open{within};
  for (std::size_t i = 0; i < open.size(); ++i) {
    const Part outer = open[i];
    for (const Die& child : outer.type.stripped().children()) {
      if (!is_data_member(child) && !is_plain_base(child)) continue;
      const Part part{child.type(), outer.offset + offset_of(child)};
      if (child.name() == name) return part;
      if (child.name().empty()) open.push_back(part);
    }
  }
  return std::nullopt;
}

std::size_t lowest_bit(std::size_t value) { return std::size_t{1} << std::countr_zero(value); }

// NOLINTBEGIN(misc-no-recursion): as deep as types are nested by value
std::size_t class_alignment(const Die& type) {
  if (type.is_declaration()) return abi::kWord;
  std::size_t alignment = 1;
  std::size_t limit = lowest_bit(std::max<std::size_t>(type.number(DW_AT_byte_size).value_or(1), 1));
  for (const Die& child : type.children()) {
    if (!is_data_member(child) && child.tag() != DW_TAG_inheritance) continue;
    const std::size_t wanted =
        std::max<std::size_t>(child.number(DW_AT_alignment).value_or(1), alignment_of(child.type()));
    alignment = std::max({alignment, wanted, is_virtual_base(child) ? abi::kWord : 1});
    // A member that is out of line shows that the class is packed.
    if (is_data_member(child) && !child.has(DW_AT_bit_size) && offset_of(child) % wanted != 0) {
      limit = std::min(limit, lowest_bit(offset_of(child)));
    }
  }
  return std::min(alignment, limit);
}

}  // namespace

std::size_t alignment_of(const Die& type) {
  if (const auto stated = type.number(DW_AT_alignment)) return std::max<std::size_t>(*stated, 1);
  if (type.is_class()) return class_alignment(type);
  if (type.tag() == DW_TAG_typedef || is_qualifier(type.tag())) return alignment_of(type.type());
  if (type.tag() == DW_TAG_array_type) {
    const std::uint64_t lanes = type.has(DW_AT_GNU_vector) ? array_lengths(type).at(0).value_or(1) : 1;
    return alignment_of(type.type()) * std::bit_ceil(lanes);
  }
  if (type.tag() != DW_TAG_base_type && type.tag() != DW_TAG_enumeration_type) return abi::kWord;
  const std::size_t size = type.number(DW_AT_byte_size).value_or(1);
  return std::max<std::size_t>(type.number(DW_AT_encoding) == DW_ATE_complex_float ? size / 2 : size, 1);
}

bool is_empty_class(const Die& type) {
  const Die bare = type.stripped();
  return bare.is_class() && std::ranges::all_of(bare.children(), [](const Die& child) {
           if (is_virtual_base(child)) return false;
           return (!is_data_member(child) && !is_plain_base(child)) || is_empty_class(child.type());
         });
}
// NOLINTEND(misc-no-recursion)

// Up to DWARF 4, a static member is a DW_TAG_member too.
bool is_data_member(const Die& die) {
  return die.tag() == DW_TAG_member && !die.is_declaration() && !die.has(DW_AT_external);
}

bool is_virtual_base(const Die& die) {
  return die.tag() == DW_TAG_inheritance && die.number(DW_AT_virtuality).value_or(0) != DW_VIRTUALITY_none;
}

std::size_t offset_of(const Die& member) {
  if (const auto offset = member.number(DW_AT_data_member_location)) return *offset;
  const std::span<const Dwarf_Op> operations = member.expression(DW_AT_data_member_location);
  return operations.size() == 1 ? operations[0].number : 0;
}

std::optional<std::size_t> virtual_base_slot(const Die& inheritance) {
  // dup, deref, <slot>, minus, deref, plus
  const std::span<const Dwarf_Op> operations = inheritance.expression(DW_AT_data_member_location);
  if (operations.size() != 6 || operations[0].atom != DW_OP_dup || operations[3].atom != DW_OP_minus) {
    return std::nullopt;
  }
  const Dwarf_Op& slot = operations[2];
  return slot.atom >= DW_OP_lit0 && slot.atom <= DW_OP_lit31 ? Dwarf_Word{slot.atom} - DW_OP_lit0 : slot.number;
}

std::pair<std::size_t, std::size_t> bit_field_bytes(const Die& member) {
  const std::uint64_t bits = member.number(DW_AT_bit_size).value_or(0);
  std::uint64_t first = member.number(DW_AT_data_bit_offset).value_or(0);
  // The older form counts from the high end of a storage unit. In a packed class it can be negative, and wraps.
  if (member.has(DW_AT_bit_offset)) {
    const std::uint64_t unit = member.number(DW_AT_byte_size).value_or(0);
    first = ((offset_of(member) + unit) * 8) - member.number(DW_AT_bit_offset).value_or(0) - bits;
  }
  return {first / 8, (first + bits + 7) / 8};
}

std::vector<std::optional<std::uint64_t>> array_lengths(const Die& array) {
  std::vector<std::optional<std::uint64_t>> lengths;
  for (const Die& range : array.children()) {
    if (range.tag() != DW_TAG_subrange_type) continue;
    const auto last = range.number(DW_AT_upper_bound);
    lengths.push_back(last ? std::optional(*last + 1) : range.number(DW_AT_count));
  }
  if (lengths.empty()) lengths.emplace_back();
  return lengths;
}

std::optional<Part> find_member(const Die& type, std::string_view path) {
  std::optional<Part> part = Part{type, 0};
  while (part && !path.empty()) {
    const std::string_view name = path.substr(0, path.find('.'));
    part = find_name(*part, name);
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return part;
}

std::vector<Part> bases_of(const Die& type) {
  std::vector<Part> found{{type.stripped(), 0}};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Part derived = found[i];
    for (const Die& child : derived.type.children()) {
      if (is_plain_base(child)) found.push_back({child.type().stripped(), derived.offset + offset_of(child)});
    }
  }
  found.erase(found.begin());
  return found;
}

std::vector<Die> template_arguments(const Die& type) {
  std::vector<Die> arguments;
  for (const Die& child : type.stripped().children()) {
    const bool pack = child.tag() == DW_TAG_GNU_template_parameter_pack;
    for (const Die& parameter : pack ? child.children() : std::vector{child}) {
      if (parameter.tag() == DW_TAG_template_type_parameter) arguments.push_back(parameter.type());
    }
  }
  return arguments;
}

std::vector<std::uint64_t> template_values(const Die& type) {
  std::vector<std::uint64_t> values;
  for (const Die& child : type.stripped().children()) {
    const auto value = child.tag() == DW_TAG_template_value_parameter ? child.number(DW_AT_const_value) : std::nullopt;
    if (value) values.push_back(*value);
  }
  return values;
}

}  // namespace shipscan::dwarf
