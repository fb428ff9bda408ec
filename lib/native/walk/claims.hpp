// Every byte is charged once, to whoever reaches it first. This one rule covers shared objects, cycles, references to
// members and overlapping views, in any order.
#pragma once

#include <cstdint>
#include <deque>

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
    bool repeated;           ///< All of it was claimed before.
    const Overlap* overlap;  ///< Null unless only a part of it was. Lives as long as the Claims.
  };

  /// Bytes claimed as `plain` can still be walked as an object later: a view of an object's bytes must not hide the
  /// handle among them.
  Claim claim(abi::Range range, bool plain);

  /// Whether a value of this type at this address lies within what has been claimed.
  [[nodiscard]] bool holds(abi::Address address, const Plan& plan) const;

  [[nodiscard]] bool touches(abi::Range range) const;

 private:
  Coverage objects_;
  Coverage bytes_;
  std::deque<Overlap> overlaps_;
};

}  // namespace shipscan::native
