// Containers and unique pointers own their memory, and the receiver allocates it for them. Everything else that is
// shipped is on loan: the root, and the targets of references, views and other pointers. Loans overlap each other and
// owned memory in any order, so what the receiver must allocate for them is settled only when the walk is over.
#pragma once

#include <cstdint>
#include <vector>

#include "core/size_tree.hpp"
#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/reached_by.hpp"
#include "native/walk/coverage.hpp"

namespace shipscan::native {

struct Loan {
  abi::Range range;
  const Plan* plan;  ///< Of the object, or of each element. Null for mere bytes.
  ReachedBy reach;
  core::RowId row;
  bool may_be_freed;  ///< By the destructor of the class that holds the pointer.
};

/// One allocation on the receiver.
struct Region {
  /// It is allocated as the user's code would, in case that frees it.
  enum class Made : std::uint8_t { by_new, by_new_array, by_malloc, as_placed };

  /// One that is made `as_placed` keeps its address modulo this.
  static constexpr std::size_t kPlacement = 64;

  abi::Range range;
  const Plan* plan;
  Made made;
  bool has_deleter;  ///< A smart pointer will free it.
  core::RowId row;
};

/// Whether it is an array of characters, behind which the receiver puts a terminator.
[[nodiscard]] bool is_text(const Plan* plan, Region::Made made);

struct Settlement {
  std::vector<Region> regions;            ///< By address.
  std::vector<abi::Address> unplaceable;  ///< Where loans start that fit into no one allocation.
  bool any_within_owned = false;
};

[[nodiscard]] Settlement settle_loans(std::vector<Loan> loans, const Coverage& owned);

}  // namespace shipscan::native
