// What the parts of the walker hand to each other.
#pragma once

#include <cstdint>
#include <optional>

#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/reached_by.hpp"
#include "native/walk/claims.hpp"

namespace shipscan::native {

/// A depth in the TaskStack. From there up lies what is left of one whole: a pointer's target, or a container's
/// elements.
using StackDepth = std::uint32_t;

/// An object whose own bytes are known to be readable.
struct Value {
  const Plan* plan;
  abi::Address at;
  const Overlap* overlap = nullptr;
  const Plan* holder = nullptr;  ///< The class that it is a member of, if any.
  abi::Address holder_at = 0;
  std::optional<std::uint64_t> extent{};  ///< Declared for the pointer in it.
  bool is_base = false;
  bool whole_row = true;    ///< The recorder's current value is just this, so its real type may stand for that.
  bool in_element = false;  ///< It is, or lies within, one element of many.
  bool guessed = false;     ///< It is scheduled behind a pointer that may lead to no object.
  StackDepth floor = 0;     ///< Of the whole that holds it by value.
  abi::Address loan = 0;    ///< The root or the pointer's target that owns it, through any number of owners.

  /// Something else that lies within the same whole.
  [[nodiscard]] Value part(const Plan& type, abi::Address address, bool fills_row) const {
    return {.plan = &type,
            .at = address,
            .overlap = overlap,
            .whole_row = fills_row,
            .in_element = in_element,
            .floor = floor,
            .loan = loan};
  }

  [[nodiscard]] bool holder_may_free() const { return holder != nullptr && holder->written_destructor; }
};

/// How the walk gets to some memory.
struct Route {
  ReachedBy by;
  abi::Address loan = 0;      ///< The Value::loan of an owner.
  bool may_be_freed = false;  ///< By the destructor of the class that holds the pointer.

  [[nodiscard]] bool is_loan() const { return by != ReachedBy::owner && by != ReachedBy::guess; }

  /// The Value::loan of what it finds at `address`.
  [[nodiscard]] abi::Address loan_at(abi::Address address) const { return by == ReachedBy::owner ? loan : address; }
};

[[nodiscard]] inline Route owned_by(const Value& owner) { return {ReachedBy::owner, owner.loan}; }

}  // namespace shipscan::native
