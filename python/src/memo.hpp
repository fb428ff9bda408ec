// The pickler's memo: which objects have been saved, and under which number.
#pragma once

#include <nanobind/nanobind.h>

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/address_table.hpp"
#include "core/size_tree.hpp"

namespace shipscan::python {

namespace nb = nanobind;

/// An object that was passed over has come up again, as it can through a reducer. The walk must start anew, and pass
/// over nothing.
struct MetAgain {};

class Memo {
 public:
  struct Entry {
    nb::object object;  ///< It is kept alive, so no two objects have the same address.
    std::uint64_t index;
    core::RowId row;
    bool unfinished = false;  ///< On load, it will exist without its state at this point.
    bool prepaid = false;     ///< It was saved ahead of its turn, which is yet to come.
  };
  struct Mark {
    std::size_t size;
    std::uint64_t next_index;
  };

  /// An entry stays in place only until the next add().
  [[nodiscard]] Entry* find(PyObject* object) { return entries_.find(address_of(object)); }
  Entry& add(PyObject* object, core::RowId row) {
    return entries_.add(address_of(object), {nb::borrow(object), next_index_++, row});
  }

  /// False if it is there already.
  bool add_if_new(PyObject* object, core::RowId row) {
    if (find(object) != nullptr) return false;
    add(object, row);
    return true;
  }

  /// Uses up a number, and gives it.
  std::uint64_t skip() { return next_index_++; }
  [[nodiscard]] std::uint64_t next_index() const { return next_index_; }

  [[nodiscard]] Mark mark() const { return {entries_.size(), next_index_}; }
  void rewind(Mark mark) {
    entries_.shrink_to(mark.size);
    next_index_ = mark.next_index;
  }

  /// An object with a single holder gets one bit instead of an entry.
  [[gnu::always_inline]] void pass_over(PyObject* object) {
    const std::uintptr_t chunk = address_of(object) / kChunk;
    if (chunk != latest_chunk_) turn_to(chunk);
    auto bit = (*latest_bits_)[bit_of(object)];
    if (bit) throw MetAgain();  // NOLINT(bugprone-std-exception-baseclass)
    bit = true;
  }
  void take_back(PyObject* object) { (**passed_.find(address_of(object) / kChunk))[bit_of(object)] = false; }
  [[nodiscard]] bool was_passed_over(PyObject* object) const {
    const auto* bits = passed_.find(address_of(object) / kChunk);
    return bits != nullptr && (**bits)[bit_of(object)];
  }

  [[nodiscard]] nb::list objects() const {
    nb::list all;
    for (const auto& [address, entry] : entries_.entries()) all.append(entry.object);
    return all;
  }

 private:
  static constexpr std::uintptr_t kChunk = std::uintptr_t{1} << 20U;
  static constexpr std::uintptr_t kSmallestObject = 16;
  using Bits = std::bitset<kChunk / kSmallestObject>;

  static std::uintptr_t address_of(PyObject* object) { return reinterpret_cast<std::uintptr_t>(object); }
  static std::size_t bit_of(PyObject* object) { return address_of(object) % kChunk / kSmallestObject; }

  [[gnu::noinline]] void turn_to(std::uintptr_t chunk) {
    const auto* known = passed_.find(chunk);
    latest_bits_ = (known != nullptr ? *known : passed_.add(chunk, std::make_unique<Bits>())).get();
    latest_chunk_ = chunk;
  }

  core::AddressTable<Entry> entries_;
  std::uint64_t next_index_ = 0;
  core::AddressTable<std::unique_ptr<Bits>> passed_;
  std::uintptr_t latest_chunk_ = UINTPTR_MAX;
  Bits* latest_bits_ = nullptr;
};

}  // namespace shipscan::python
