// Where the parts of a type lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "native/dwarf/die.hpp"

namespace shipscan::dwarf {

/// A member or a base, at any depth, and its offset from the start of the outermost object.
struct Part {
  Die type;
  std::size_t offset = 0;
};

[[nodiscard]] bool is_data_member(const Die& die);
[[nodiscard]] bool is_virtual_base(const Die& die);

/// Of a data member or a base that is not virtual.
[[nodiscard]] std::size_t offset_of(const Die& member);

/// How many bytes before the virtual table a virtual base's offset is stored. Nothing for an unknown expression.
[[nodiscard]] std::optional<std::size_t> virtual_base_slot(const Die& inheritance);

/// The bytes that a bit-field touches: the first, and the one after the last.
[[nodiscard]] std::pair<std::size_t, std::size_t> bit_field_bytes(const Die& member);

/// One entry for each dimension; nothing where the length is not a constant.
[[nodiscard]] std::vector<std::optional<std::uint64_t>> array_lengths(const Die& array);

/// Follows dotted member names ("_M_impl._M_start"). Each name may be in a base or in an anonymous member.
[[nodiscard]] std::optional<Part> find_member(const Die& type, std::string_view path);

/// Every direct or indirect base that is not virtual.
[[nodiscard]] std::vector<Part> bases_of(const Die& type);

/// The type arguments of a template, with packs expanded. `void` is a null entry.
[[nodiscard]] std::vector<Die> template_arguments(const Die& type);

/// The integer arguments of a template.
[[nodiscard]] std::vector<std::uint64_t> template_values(const Die& type);

/// Whether it is a class that holds no data.
[[nodiscard]] bool is_empty_class(const Die& type);

/// Compilers state an alignment only where the source does, so it is worked out from the members.
[[nodiscard]] std::size_t alignment_of(const Die& type);

}  // namespace shipscan::dwarf
