// Every byte is charged once, to whoever reaches it first. This one rule covers shared objects, cycles, references to
// members and overlapping views, in any order.
#pragma once

#include <cstdint>
#include <forward_list>

#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"
#include "native/walk/coverage.hpp"

namespace shipscan::native {

/// The parts of a newly claimed region that others had claimed before.
struct Overlap {
  Ranges walked;   ///< Claimed as objects: nothing in them needs a second look.
  Ranges counted;  ///< Those, and what was claimed as mere bytes.
};

/// Of `range`, the bytes that nobody has been charged for. `overlap` may be null.
[[nodiscard]] std::uint64_t uncounted(const Overlap* overlap, abi::Range range);

class Claims {
 public:
  struct Claim {
    bool repeated = false;             ///< All of it was claimed before.
    const Overlap* overlap = nullptr;  ///< Null unless only a part of it was. Lives as long as the Claims.
    bool second_owner = false;         ///< It is claimed as `owned`, and some of it has been before.
  };

  /// Bytes claimed as `plain` can still be walked as an object later: a view of an object's bytes must not hide the
  /// handle among them.
  Claim claim(abi::Range range, bool plain, bool owned);

  /// The usual claim, made quickly: a small range, for its owner. Does nothing if any of it has been claimed before.
  [[nodiscard]] bool take(abi::Range range, bool plain) {
    const abi::Address chunk = range.begin / Bitmap::kChunk;
    if (chunk != (range.end - 1) / Bitmap::kChunk || (chunk != open_chunk_ && !open(chunk))) {
      return take_with_care(range, plain);
    }
    if (!open_bitmap_->take(range)) return false;
    if (plain) return true;
    if (open_objects_ == nullptr) open_objects_ = &objects_.bitmap_of(chunk);
    open_objects_->add(range);
    return true;
  }

  /// For a loop that takes plain ranges by itself: the bitmap that has every claim in this chunk, if the latest take()
  /// has found that there is one. It serves until the next claim().
  [[nodiscard]] Bitmap* open_bitmap(abi::Address chunk) const { return chunk == open_chunk_ ? open_bitmap_ : nullptr; }

  /// Fetches what taking an object there will need.
  void expect(abi::Address address) const;

  /// Undoes a take().
  void give_back(abi::Range range, bool plain) {
    owned_.remove(range);
    if (!plain) objects_.remove(range);
  }

  /// Whether a value of this type at this address lies within what has been claimed.
  [[nodiscard]] bool holds(abi::Address address, const Plan& plan) const;

  [[nodiscard]] bool touches(abi::Range range) const { return owned_.touches(range) || lent_.touches(range); }
  [[nodiscard]] const Coverage& owned() const { return owned_; }

 private:
  static constexpr abi::Address kNoChunk = UINTPTR_MAX;

  bool open(abi::Address chunk);
  bool take_with_care(abi::Range range, bool plain);

  Coverage owned_;
  Coverage lent_;
  Coverage objects_;  // What has been walked, of those two.
  std::forward_list<Overlap> overlaps_;

  // A chunk in which this bitmap of `owned_` has every claim.
  abi::Address open_chunk_ = kNoChunk;
  Bitmap* open_bitmap_ = nullptr;
  Bitmap* open_objects_ = nullptr;  // That of `objects_`, once it has been needed.
};

}  // namespace shipscan::native
