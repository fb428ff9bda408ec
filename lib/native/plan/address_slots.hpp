// Decides from types and names which words of a class could hide an address. Numbers other than 64-bit integers, arrays
// of numbers and the standard library's own members never do.
#pragma once

#include <optional>

#include "native/dwarf/die.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// For a member of `holder` whose plan is plain. `owner` is the holder's label.
[[nodiscard]] std::optional<AddressSlot> slot_of_member(const dwarf::Die& holder, const core::Type& owner,
                                                        const dwarf::Die& member, const Field& field);

/// For any plain part, whose own class has slots.
[[nodiscard]] std::optional<AddressSlot> nested_slot(const Field& field, std::uint64_t count = 1);

/// Whether a class has, by value, a raw pointer to anything but constants.
[[nodiscard]] bool has_data_pointer(const Plan& plan);

void add_slot(Plan& plan, const std::optional<AddressSlot>& slot);

}  // namespace shipscan::native
