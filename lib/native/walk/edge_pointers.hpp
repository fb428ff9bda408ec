// A raw pointer at the very edge of shipped data can be read in two ways. Under an allocator that puts blocks side by
// side, the end of one array is also the start of the next, shipped or not. And text that a view ships may be only the
// first part of a C string. Which pointers those are is known only when a pass is over, so the next one reports them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/walk/manifest.hpp"
#include "native/walk/pointer_ledger.hpp"
#include "native/walk/value.hpp"

namespace shipscan::native {

/// Whether the pointer is that of a vector's, a string's or a span's iterator.
[[nodiscard]] bool is_iterator(const Value& pointer);

/// False if the name of the recorder's current member says that data starts there.
[[nodiscard]] bool may_be_end(const core::Recorder& recorder);

class EdgePointers {
 public:
  /// For a raw pointer that leads into shipped data, or just past it.
  void visit(const Value& pointer, const Plan& target, core::Recorder& recorder);

  /// Tells the manifest which pointers are ends. Returns true if the next pass has more to report.
  bool finish_pass(PointerLedger& ledger, Manifest& manifest, host::MemoryProbe& memory);

 private:
  struct Pointer {
    abi::Address at;
    const Plan* target;
    const core::Edge* member;  // The nearest with a name.
    std::size_t offset;        // In its holder, which tells the halves of a pair apart.
    bool is_iterator;
  };
  enum class Position : std::uint8_t { inside, end, end_or_shipped, end_or_unshipped };
  enum class Partner : std::uint8_t {  // The pointer just before it, in the same object.
    none,
    in_ending_array,
    equal,
  };
  struct Votes {
    bool inside = false;
    bool end = false;
    bool perhaps_end = false;
  };

  [[nodiscard]] Partner partner_of(std::size_t index, PointerLedger& ledger) const;
  void settle(const Pointer& pointer, Position position, Partner partner, const Votes& votes, Manifest& manifest);
  void check_text(const Pointer& pointer, const Manifest& manifest, host::MemoryProbe& memory);

  std::vector<Pointer> pointers_;                           // Of the current pass.
  std::unordered_map<abi::Address, core::Problem> doubts_;  // By where the pointer lies.
};

}  // namespace shipscan::native
