// What a walk finds out about the graph as a whole, and pack() must know before it writes the first byte.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"
#include "native/walk/claims.hpp"
#include "native/walk/regions.hpp"

namespace shipscan::native {

/// The control block of a shared pointer.
struct SharedBlock {
  enum class Form : std::uint8_t {
    in_place,   ///< The object follows the counts, and `plan` is its plan.
    pointer,    ///< A pointer to the object follows them.
    described,  ///< `plan` is that of the block itself.
  };

  abi::Address at;
  const Plan* plan;
  Form form;
};

/// Where a control block keeps what its plan describes, and how it was allocated.
struct BlockLayout {
  std::size_t offset;
  std::size_t size;
  std::size_t alignment;
};

[[nodiscard]] BlockLayout layout_of(SharedBlock::Form form, const Plan* plan);

struct Manifest {
  Claims claims;                    ///< All the memory that is shipped.
  std::vector<Region> regions;      ///< By address.
  std::vector<SharedBlock> blocks;  ///< By address.

  /// What the receiver must have, besides the same executable.
  std::vector<dwarf::Module*> libraries;
  std::set<std::string_view> declarations;

  /// The pointers that lead just past an array, where something else may start.
  std::unordered_set<abi::Address> past_ends;

  /// Whether any pointer may lead into owned memory. If none does, neither side keeps a list of that memory.
  bool has_inner_pointers = false;
};

}  // namespace shipscan::native
