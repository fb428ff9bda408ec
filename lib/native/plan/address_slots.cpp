#include "native/plan/address_slots.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "native/dwarf/layout.hpp"
#include "native/dwarf/storage.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/plan/known_types.hpp"
#include "native/plan/name_words.hpp"

namespace shipscan::native {
namespace {

using dwarf::Die;
using SlotKind = AddressSlot::Kind;

// These are made to be sent, or to be filled only in part.
constexpr auto kTrustedClasses = std::to_array<std::string_view>({
    "cudaIpcMemHandle_st",
    "cudaIpcEventHandle_st",
    "CUipcMemHandle_st",
    "CUipcEventHandle_st",
    "ncclUniqueId",
    "sockaddr_storage",
});

// These have a destructor, and still keep nothing but their arguments.
constexpr auto kKeepOnlyArguments = std::to_array<std::string_view>({
    "boost::variant",
    "boost::container::dtl::static_storage_allocator",
});

bool is_word_integer(Die type) {
  type = type.stripped();
  if (type.is_class() && dwarf::template_name(type) == "std::atomic") {
    const std::vector<Die> arguments = dwarf::template_arguments(type);
    type = arguments.empty() ? Die() : arguments.front().stripped();
  }
  const auto encoding = type.number(DW_AT_encoding);
  const bool integer =
      encoding == DW_ATE_signed || encoding == DW_ATE_unsigned || type.tag() == DW_TAG_enumeration_type;
  return integer && type.number(DW_AT_byte_size) == abi::kWord;
}

// The one-byte type of which this is an array, built-in or standard.
Die byte_of_array(Die type) {
  type = type.stripped();
  if (type.is_class() && dwarf::template_name(type) == "std::array") {
    const auto elements = dwarf::find_member(type, "_M_elems");
    type = elements ? elements->type.stripped() : Die();
  }
  const Die element = type.tag() == DW_TAG_array_type ? type.type().stripped() : Die();
  const bool is_byte = element.number(DW_AT_byte_size) == 1 && element.number(DW_AT_encoding) != DW_ATE_boolean;
  return is_byte && !element.is_class() ? element : Die();
}

std::optional<SlotKind> kind_of_bytes(const Die& holder, const core::Type& owner, const Die& member, const Die& byte,
                                      std::size_t size) {
  const bool is_union = holder.tag() == DW_TAG_union_type;
  const bool lone = size == holder.number(DW_AT_byte_size);
  const std::size_t alignment = std::max<std::size_t>(member.number(DW_AT_alignment).value_or(1),
                                                      is_union || lone ? dwarf::alignment_of(holder) : 1);
  if (alignment >= abi::kWord) return SlotKind::storage;
  if (!owner.library) return std::nullopt;
  return byte.name() == "char" && size != abi::kWord ? SlotKind::text : SlotKind::bytes;
}

std::optional<SlotKind> kind_of(const Die& holder, const core::Type& owner, const Die& member, const Plan& plan) {
  const std::string_view name = member.name();
  if (dwarf::address_typedef(member.type())) return SlotKind::address_type;
  const bool counts =
      has_word(name, {"size", "count", "offset", "offsets", "hash", "len", "length", "num", "row", "col"});
  const bool named = !counts && has_word(name, {"ptr", "ptrs", "pointer", "pointers", "addr", "address", "tagged"});
  if (!named && has_word(name, {"pad", "padding", "zero", "reserved", "unused"})) return std::nullopt;
  if (const Die byte = byte_of_array(member.type())) return kind_of_bytes(holder, owner, member, byte, plan.size);
  if (is_word_integer(member.type())) {
    return named || (!counts && has_word(name, {"rep"})) ? SlotKind::address_name : SlotKind::number;
  }
  // A wider integer, or a standard wrapper or an array of them.
  const bool has_own_members = plan.is_class && !is_standard(plan.identity);
  return named && !has_own_members && plan.alignment >= abi::kWord ? std::optional(SlotKind::address_name)
                                                                   : std::nullopt;
}

bool is_storage_or_union(const Die& member) {
  return member.type().stripped().tag() == DW_TAG_union_type || dwarf::is_raw_bytes(member.type());
}

}  // namespace

std::optional<AddressSlot> nested_slot(const Field& field, std::uint64_t count) {
  if (field.plan->slots.empty()) return std::nullopt;
  return AddressSlot{SlotKind::nested, field.offset, count, field.plan, field.edge};
}

std::optional<AddressSlot> slot_of_member(const Die& holder, const core::Type& owner, const Die& member,
                                          const Field& field) {
  // In a bit-field, the other bits of the word are the address's tags.
  constexpr std::uint64_t kFewestBits = 40;
  const std::size_t size = field.plan->size;
  if (size < abi::kWord || member.number(DW_AT_bit_size).value_or(kFewestBits) < kFewestBits) return std::nullopt;
  const std::string name = dwarf::template_name(holder);
  if (std::ranges::count(kTrustedClasses, name) != 0) return std::nullopt;
  if (is_standard(name)) {
    const bool wraps = (name == "std::pair" || name == "std::_Head_base") && is_word_integer(member.type());
    return wraps ? AddressSlot{SlotKind::number, field.offset, 1, field.plan, field.edge} : nested_slot(field);
  }

  const std::optional<SlotKind> kind = kind_of(holder, owner, member, *field.plan);
  std::optional<AddressSlot> slot =
      kind ? AddressSlot{*kind, field.offset, size / abi::kWord, field.plan, field.edge} : nested_slot(field);
  if (!slot) return std::nullopt;
  slot->in_library = owner.library;
  slot->may_be_small = dwarf::address_typedef(member.type()).name().ends_with("uintptr_t");
  slot->for_arguments =
      (holder.tag() == DW_TAG_union_type || is_storage_or_union(member)) && dwarf::keeps_plain_arguments(holder, size);
  return slot->for_arguments && std::ranges::count(kKeepOnlyArguments, name) != 0 ? std::nullopt : slot;
}

bool has_data_pointer(const Plan& plan) {  // NOLINT(misc-no-recursion): as deep as types are nested by value
  if (const auto* pointer = plan.as<shape::Pointer>()) {
    return pointer->kind == shape::Pointer::Kind::raw && !plan.type.name.starts_with("const ");
  }
  const auto* record = plan.as<shape::Record>();
  for (std::size_t i = 0; record != nullptr && i < record->steps.size(); ++i) {
    if (has_data_pointer(*record->steps[i].plan)) return true;
  }
  return false;
}

void add_slot(Plan& plan, const std::optional<AddressSlot>& slot) {
  if (!slot) return;
  plan.slots.push_back(*slot);
  const bool only_alone = slot->kind == SlotKind::number && !slot->in_library;
  plan.scanned_in_bulk =
      plan.scanned_in_bulk || (slot->kind == SlotKind::nested ? slot->plan->scanned_in_bulk : !only_alone);
}

}  // namespace shipscan::native
