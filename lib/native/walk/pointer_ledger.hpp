// A raw pointer is fine if it leads into something else that is shipped, which is known only when the walk is over.
// So the first pass assumes that all do. If that was wrong, the walk is repeated with what has been learnt, and each
// finding is then made where the pointer is met, with its path at hand. A healthy object takes one pass.
#pragma once

#include <set>
#include <unordered_set>
#include <utility>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"
#include "native/walk/claims.hpp"
#include "native/walk/coverage.hpp"

namespace shipscan::native {

/// A pointer just past the elements of a vector or a view belongs to that.
struct ArrayEnd {
  abi::Address address;
  const Plan* element;     ///< Null if it has none.
  std::size_t allocation;  ///< The size of the allocation that ends there too, or 0.
};

class PointerLedger {
 public:
  /// Whether a pointer that owns nothing is to be reported.
  [[nodiscard]] bool is_outside(abi::Address address, const Plan& target, const Claims& claims);

  /// Whether the object at `address`, in memory that is already claimed, was built inside a byte array. Its holder
  /// ships that array as it is, so nothing has looked into the object.
  [[nodiscard]] bool is_buried(abi::Address address, const Plan& target);

  /// Whether an earlier pass has found such an object around `address`.
  [[nodiscard]] bool is_in_buried_object(abi::Address address) const;

  void note_byte_array(abi::Range range) { byte_arrays_.push_back(range); }

  void note_end(const ArrayEnd& end) { ends_.push_back(end); }

  /// For taking back the byte arrays and the ends that are noted from now on.
  struct Mark {
    std::size_t byte_arrays;
    std::size_t ends;
  };
  [[nodiscard]] Mark mark() const { return {byte_arrays_.size(), ends_.size()}; }
  void rewind(Mark mark) {
    byte_arrays_.resize(mark.byte_arrays);
    ends_.resize(mark.ends);
  }

  /// Once the pass has noted them all.
  [[nodiscard]] const ArrayEnd* array_ending_at(abi::Address address, const Plan& element);

  /// The class behind an outside pointer is walked all the same. These say so, and that an owner turned up later.
  void note_guess() { blamed_.back().guessed = true; }
  void note_owner(abi::Range range);

  struct Review {
    bool sound;       ///< Every assumption held, so this pass's report may be used.
    bool improvable;  ///< Another pass would report differently.
  };

  /// Ends a pass. With `trust_nothing`, the next one assumes nothing, and so is sound whatever happens.
  Review finish_pass(const Claims& claims, bool trust_nothing);

 private:
  struct Pointer {
    abi::Address address;
    const Plan* target;
    bool guessed = false;
  };

  [[nodiscard]] bool lands(const Pointer& pointer, const Claims& claims);
  bool find_buried();

  bool first_pass_ = true;
  std::unordered_set<abi::Address> inside_;
  std::set<std::pair<abi::Address, std::size_t>>
      buried_;  // With their sizes: what holds the array may start there too.

  // Of the current pass.
  std::vector<Pointer> assumed_;
  std::vector<Pointer> blamed_;
  std::vector<abi::Range> objects_;
  Ranges byte_arrays_;
  std::vector<ArrayEnd> ends_;
  bool ends_sorted_ = false;
  Coverage owned_;
};

}  // namespace shipscan::native
