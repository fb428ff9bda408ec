// An archive shows only the addresses of what it is given. These turn an address back into a member.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::archives {

/// A live object.
struct Object {
  const native::Plan* plan = nullptr;
  abi::Address at = 0;

  [[nodiscard]] bool contains(abi::Address address) const { return at <= address && address - at < plan->data_size; }
};

struct Member {
  Object object;
  const core::Edge* edge;  ///< Null for a base, or the inside of a wrapper.
  bool is_base;
};

/// Its direct members and bases, with the virtual bases last. Of an optional or a variant, what it holds.
[[nodiscard]] std::vector<Member> members_of(const Object& object);

/// The named members of a class and of its bases that are not virtual.
[[nodiscard]] std::vector<Member> named_members_of(const Object& object);

/// What a pointer leads to, or the first element of a vector or a string; and how many bytes are known to be there.
struct Target {
  Object first;
  std::size_t size;
};
[[nodiscard]] std::optional<Target> target_of(const Object& holder);

/// Whether it is, or leads to, something that no archive could hold, so that leaving it out is no oversight.
[[nodiscard]] bool is_transient(const native::Plan& member);

}  // namespace shipscan::archives
