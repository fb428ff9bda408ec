// A map from addresses for the walkers' inner loops: one probe finds a key, and nothing is allocated for each entry.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace shipscan::core {

/// Entries stay in the order of their adding. They move whenever one is added.
template <typename Value>
class AddressTable {
 public:
  struct Entry {
    std::uintptr_t key;
    Value value;
  };

  [[nodiscard]] const Value* find(std::uintptr_t key) const {
    const std::uint32_t number = slots_.empty() ? 0 : slots_[slot_of(key)];
    return number != 0 ? &entries_[number - 1].value : nullptr;
  }
  [[nodiscard]] Value* find(std::uintptr_t key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

  /// `key` must be new.
  Value& add(std::uintptr_t key, Value value) {
    if (2 * entries_.size() >= slots_.size()) grow();
    entries_.push_back({key, std::move(value)});
    slots_[slot_of(key)] = static_cast<std::uint32_t>(entries_.size());
    return entries_.back().value;
  }

  /// Removes the latest entries, until `size` are left.
  void shrink_to(std::size_t size) {
    for (; entries_.size() > size; entries_.pop_back()) slots_[slot_of(entries_.back().key)] = 0;
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

 private:
  // The slot that has the key, or the free one that it would get.
  [[nodiscard]] std::size_t slot_of(std::uintptr_t key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
    std::size_t slot = (key * kGoldenRatio) >> shift_;
    while (slots_[slot] != 0 && entries_[slots_[slot] - 1].key != key) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  void grow() {
    constexpr std::size_t kFirstSlots = 32;
    slots_.assign(slots_.empty() ? kFirstSlots : 2 * slots_.size(), 0);
    shift_ = std::countl_zero(slots_.size()) + 1;
    entries_.reserve(slots_.size() / 2);
    for (std::uint32_t number = 0; const Entry& entry : entries_) slots_[slot_of(entry.key)] = ++number;
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> slots_;  // Each is the number of an entry, from 1.
  int shift_ = 0;
};

}  // namespace shipscan::core
