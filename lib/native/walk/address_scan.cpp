#include "native/walk/address_scan.hpp"

#include "native/walk/problems.hpp"

namespace shipscan::native {
namespace {

using SlotKind = AddressSlot::Kind;

// Whether the word is the last of a C string. Any byte after the terminator may be left over.
bool ends_text(std::uint64_t word) {
  constexpr unsigned kDelete = 0x7f;
  for (std::size_t i = 0; i < abi::kWord; ++i, word >>= 8U) {
    const auto byte = static_cast<unsigned char>(word);
    if (byte == 0) return true;
    if ((byte < ' ' && byte != '\n' && byte != '\t') || byte >= kDelete) return false;
  }
  return false;
}

bool has_zero_byte(std::uint64_t word) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  return ((word - kOnes) & ~word & (kOnes << 7U)) != 0;
}

}  // namespace

void AddressScan::scan_elements(const core::Edge& edge, const Plan& element, abi::Address at, std::uint64_t count) {
  if (!element.scanned_in_bulk) return;
  path_.push_back({&edge, &element.type});
  for (std::uint64_t i = 0; i < count; ++i) scan_slots(element, at + (i * element.size), {});
  path_.pop_back();
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as types are nested by value
void AddressScan::scan_slots(const Plan& plan, abi::Address at, Context context) {
  context.owner = context.owner || (plan.plain && plan.written_destructor);
  for (const AddressSlot& slot : plan.slots) {
    Context inner = context;
    inner.for_arguments = inner.for_arguments || slot.for_arguments;
    inner.alone = inner.alone && slot.count == 1;
    if (slot.edge != nullptr) path_.push_back({slot.edge, &slot.plan->type});
    if (slot.kind != SlotKind::nested) {
      scan_words(slot, at + slot.offset, inner);
    } else if (inner.alone || slot.plan->scanned_in_bulk || inner.owner) {
      for (std::uint64_t i = 0; i < slot.count; ++i) {
        scan_slots(*slot.plan, at + slot.offset + (i * slot.plan->size), inner);
      }
    }
    if (slot.edge != nullptr) path_.pop_back();
  }
}

void AddressScan::scan_words(const AddressSlot& slot, abi::Address at, const Context& context) {
  const bool is_bytes = slot.kind == SlotKind::storage || slot.kind == SlotKind::bytes || slot.kind == SlotKind::text;
  if (slot.kind != SlotKind::address_type && context.for_arguments && !context.owner) return;
  if (slot.kind == SlotKind::number && !slot.in_library && !context.alone) return;
  for (const abi::Address end = at + (slot.count * abi::kWord); at < end; at += abi::kWord) {
    if (!memory_.readable(at, abi::kWord)) return;
    const auto word = abi::load<std::uint64_t>(at);
    if (slot.kind == SlotKind::text && ends_text(word)) return;
    // Three or four letters and zeros are a small number, which a heap at a small address can hold.
    const bool short_text = is_bytes && word <= UINT32_MAX && ends_text(word) && (word & UINT8_MAX) != 0;
    if (const abi::Address address = short_text ? 0 : address_in(slot, word, context)) {
      // The pointer to a buried object already has a finding.
      if (!ledger_.is_in_buried_object(at) && reported_.insert(at).second) report(slot, address, context);
      return;
    }
    if (slot.kind == SlotKind::text && has_zero_byte(word)) return;
  }
}

abi::Address AddressScan::address_in(const AddressSlot& slot, std::uint64_t word, const Context& context) {
  // Among many numbers, some would be an address under a tag, or the start of an allocation in a heap at small
  // addresses.
  constexpr int kMostWeakTries = 64;
  const bool typed = slot.kind == SlotKind::address_type || slot.kind == SlotKind::address_name;
  const bool small = typed || (slot.kind == SlotKind::storage && word % abi::kWord == 0);
  const bool weak = (host::AddressTest::has_tag(word) && !typed) || (host::AddressTest::is_small(word) && !small);
  if (word < host::AddressTest::kLowest || (weak && (!context.alone || ++weak_tries_ > kMostWeakTries))) return 0;
  const abi::Address address = test_.address_in(word, {.small = small, .any_tag = typed});
  // An executable that is not position-independent lies at the same address in every process.
  const dwarf::Module* module = address != 0 ? program_.module_at(address) : nullptr;
  return module == nullptr || module->bias() != 0 ? address : 0;
}

void AddressScan::report(const AddressSlot& slot, abi::Address address, const Context& context) {
  for (const Level& level : path_) recorder_.enter(*level.edge, *level.type, 0);
  const bool in_library = slot.in_library || recorder_.in_library();
  const bool loose_bytes = slot.kind == SlotKind::bytes || slot.kind == SlotKind::text;
  const bool may_be_chance = loose_bytes || (slot.kind == SlotKind::number && host::AddressTest::is_small(address));
  const bool sure = slot.kind == SlotKind::address_type || (in_library && !may_be_chance) ||
                    (context.owner && (in_library || slot.kind == SlotKind::storage));
  if (const auto device = sure ? memory_.device_memory(address) : std::nullopt) {
    recorder_.report(problems::device_pointer(*device));
  } else {
    recorder_.report(problems::hidden_address(recorder_, sure, slot.kind == SlotKind::storage || loose_bytes));
  }
  if (sure) ++errors_;
  for (std::size_t i = 0; i < path_.size(); ++i) recorder_.leave();
}

}  // namespace shipscan::native
