#include "native/walk/address_scan.hpp"

#include <utility>

#include "host/heap.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {
namespace {

using SlotKind = AddressSlot::Kind;

bool is_bytes(const AddressSlot& slot) {
  return slot.kind == SlotKind::storage || slot.kind == SlotKind::bytes || slot.kind == SlotKind::text;
}

// How many characters the word starts with, if it is text up to its end or to a terminator. Else -1.
int characters_in(std::uint64_t word) {
  constexpr unsigned kDelete = 0x7f;
  int count = 0;
  for (; std::cmp_less(count, abi::kWord) && (word & UINT8_MAX) != 0; ++count, word >>= 8U) {
    const auto byte = static_cast<unsigned char>(word);
    if ((byte < ' ' && byte != '\n' && byte != '\t') || byte >= kDelete) return -1;
  }
  return count;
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
  context.owner = context.owner || plan.frees_hidden;
  for (const AddressSlot& slot : plan.slots) {
    Context inner = context;
    inner.for_arguments = inner.for_arguments || slot.for_arguments;
    inner.alone = inner.alone && (slot.count == 1 || slot.kind != SlotKind::nested);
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
  if (slot.kind != SlotKind::address_type && context.for_arguments && !context.owner) return;
  if (slot.kind == SlotKind::number && !slot.in_library && !context.alone) return;
  if (!memory_.readable(at, is_bytes(slot) ? slot.plan->size : slot.count * abi::kWord)) return;
  if (is_bytes(slot)) return scan_bytes(slot, at, context);
  for (std::uint64_t i = 0; i < slot.count && !scan_word(slot, at + (i * abi::kWord), context);) ++i;
}

// Behind text, and in the far part of a buffer, lies whatever was there before.
void AddressScan::scan_bytes(const AddressSlot& slot, abi::Address at, const Context& context) {
  constexpr std::size_t kLargestObject = 64;
  constexpr std::size_t kLargestShortString = 32;
  constexpr int kFewestCharacters = 3;
  const std::size_t size = slot.plan->size;
  Context later = context;
  later.deep_in_buffer = size > kLargestObject;
  const Context& at_start = slot.in_library ? context : later;
  const auto first = abi::load<std::uint64_t>(at);
  const int characters = characters_in(first);
  // A library's string may keep its short text and its pointer in the same characters.
  const bool may_be_either = slot.kind != SlotKind::text || (context.owner && size <= kLargestShortString);
  if (characters >= (may_be_either ? kFewestCharacters : 0)) {
    // The bytes of an address can be letters. But three or four letters are a small number, so that must be aligned
    // too.
    if (may_be_either && (first > UINT32_MAX || first % abi::kWord == 0)) scan_word(slot, at, at_start);
    return;
  }
  if (scan_word(slot, at, at_start) || !may_be_either) return;
  for (std::size_t offset = 1; offset + abi::kWord <= size; ++offset) {
    const bool placed = offset % abi::kWord == 0 || (at + offset) % abi::kWord == 0;
    if (placed && scan_word(slot, at + offset, later)) return;
  }
}

bool AddressScan::scan_word(const AddressSlot& slot, abi::Address at, const Context& context) {
  const abi::Address address = address_in(slot, abi::load<std::uint64_t>(at), context);
  // The pointer to a buried object already has a finding.
  if (address != 0 && !ledger_.is_in_buried_object(at) && reported_.insert(at).second)
    report(slot, at, address, context);
  return address != 0;
}

abi::Address AddressScan::address_in(const AddressSlot& slot, std::uint64_t word, const Context& context) {
  // Among many numbers, some would be an address under a tag, or the start of an allocation in a heap at small
  // addresses.
  constexpr int kMostWeakTries = 8;
  using host::AddressTest;
  const bool typed = slot.kind == SlotKind::address_type || slot.kind == SlotKind::address_name;
  const AddressTest::Trust trust{.small = slot.may_be_small, .any_tag = typed};
  if (!AddressTest::could_be_address(word, trust)) return 0;
  const bool weak = !typed && (AddressTest::has_tag(word) || (AddressTest::is_small(word) && !context.owner));
  if (weak && (!context.alone || ++weak_tries_[&slot] > kMostWeakTries)) return 0;
  const abi::Address address = test_.address_in(word, trust);
  // An executable that is not position-independent lies at the same address in every process.
  const dwarf::Module* module = address != 0 ? program_.module_at(address) : nullptr;
  return module == nullptr || module->bias() != 0 ? address : 0;
}

// Whether it is where an allocation starts, other than the one that holds the word.
bool AddressScan::starts_other_block(abi::Address address, abi::Address at) {
  const abi::Address start = address / abi::kWord * abi::kWord;
  const std::size_t size = host::allocation_size(start, memory_).value_or(0);
  return size != 0 && at - start >= size;
}

void AddressScan::report(const AddressSlot& slot, abi::Address at, abi::Address address, const Context& context) {
  for (const Level& level : path_) recorder_.enter(*level.edge, *level.type, 0);
  const bool in_library = slot.in_library || recorder_.in_library();
  const bool loose_bytes = slot.kind == SlotKind::bytes || slot.kind == SlotKind::text;
  const bool small = host::AddressTest::is_small(address) && !slot.may_be_small && slot.kind != SlotKind::storage;
  const bool says_so = slot.kind == SlotKind::address_type || (in_library && !loose_bytes);
  const bool owned =
      context.owner && (in_library || slot.kind == SlotKind::storage || slot.kind == SlotKind::address_type ||
                        (!small && starts_other_block(address, at)));
  const bool sure = !context.deep_in_buffer && (owned || (says_so && !small));
  if (const auto device = sure ? memory_.device_memory(address) : std::nullopt) {
    recorder_.report(problems::device_pointer(*device));
  } else {
    recorder_.report(problems::hidden_address(recorder_, sure, is_bytes(slot)));
  }
  if (sure) ++errors_;
  for (std::size_t i = 0; i < path_.size(); ++i) recorder_.leave();
}

}  // namespace shipscan::native
