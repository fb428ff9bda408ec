// A set of addresses. Small ranges go into a bitmap for each chunk, so ten million nodes cost an eighth of their own
// size; large ones stay ranges, so a buffer costs the same whatever its size. So do the first few,
// which are all that a small closure has.
#pragma once

#include <cstdint>
#include <forward_list>
#include <map>
#include <vector>

#include "core/address_table.hpp"
#include "host/huge_page.hpp"
#include "native/abi/memory.hpp"
#include "native/walk/bitmap.hpp"

namespace shipscan::native {

/// Sorted and disjoint.
using Ranges = std::vector<abi::Range>;

/// Sorts the ranges and joins those that touch.
void normalise(Ranges& ranges);

/// How many bytes of `range` lie within `ranges`.
[[nodiscard]] std::uint64_t bytes_within(const Ranges& ranges, abi::Range range);

/// How many bytes from `at` on lie within `ranges` without a gap.
[[nodiscard]] std::uint64_t bytes_from(const Ranges& ranges, abi::Address at);

class Coverage {
 public:
  static constexpr std::size_t kLargestSmall = 4096;

  Coverage() = default;
  Coverage(Coverage&&) = default;
  Coverage& operator=(Coverage&&) = default;
  ~Coverage() = default;

  void add(abi::Range range);

  /// For a small range that may have to be taken back.
  void add_bits(abi::Range range);
  void remove(abi::Range range);

  /// Appends the parts of `range` that are in the set, in no particular order.
  void collect(abi::Range range, std::vector<abi::Range>& parts) const;

  [[nodiscard]] bool touches(abi::Range range) const;

  // For a caller that works on one chunk's bits by itself. A bitmap stays in place.
  [[nodiscard]] Bitmap& bitmap_of(abi::Address chunk) {
    Bitmap* const* known = bitmaps_.find(chunk);
    return known != nullptr ? **known : *bitmaps_.add(chunk, new_bitmap());
  }
  [[nodiscard]] bool has_bitmap(abi::Address chunk) const { return bitmaps_.find(chunk) != nullptr; }
  void prefetch(abi::Address address) const {
    if (const auto* bitmap = bitmaps_.find(address / Bitmap::kChunk)) (*bitmap)->prefetch(address);
  }
  [[nodiscard]] bool large_touches(abi::Range range) const;

 private:
  template <typename Visit>
  void for_each_bitmap(abi::Range range, Visit visit) const;

  Bitmap* new_bitmap();

  std::forward_list<Bitmap> first_bitmaps_;
  std::forward_list<host::HugePage> later_bitmaps_;
  core::AddressTable<Bitmap*> bitmaps_;         // By the number of the chunk.
  std::map<abi::Address, abi::Address> large_;  // From the end of each range to its start. They are disjoint.
};

}  // namespace shipscan::native
