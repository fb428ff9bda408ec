// Most large containers hold flat elements: plain bytes, strings and vectors of plain values. A sweep checks and claims
// those in one loop, and tells the recorder of them all at once. It stops at any element that is at all unusual and
// leaves that to the walker, so the report is the same with it as without.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"
#include "native/walk/claims.hpp"
#include "native/walk/pointer_ledger.hpp"

namespace shipscan::native {

class Sweep {
 public:
  struct Tools {
    host::MemoryProbe& memory;
    Claims& claims;
    PointerLedger& ledger;
  };

  /// Nothing unless values of this type are flat.
  [[nodiscard]] static std::optional<Sweep> of(const Plan& element);

  /// Takes up to `count` adjacent elements, which are readable and claimed. Returns how many it took.
  [[nodiscard]] std::uint64_t take(abi::Address at, std::uint64_t count, const Tools& tools);

  /// Probes, claims and takes the nodes of a container, whose elements lie `links` bytes into them: all, or else none.
  /// That leaves it free to take them in the order of memory.
  [[nodiscard]] bool take_all(std::span<const abi::Address> nodes, std::size_t links, const Tools& tools);

  /// Charges the `count` elements that were taken since the last call to the recorder's current value. `shipped` gets
  /// the type of whatever lay in their vectors.
  void record(core::Recorder& recorder, std::uint64_t count, const std::function<void(const Plan&)>& shipped);

 private:
  /// A string or a vector within the element.
  struct Buffer {
    std::size_t offset;  // Of the container, and then of its two words.
    std::size_t first;
    std::size_t second;
    std::size_t size;
    std::size_t unit;
    const Plan* element;      // Null for a string.
    std::uint64_t bytes = 0;  // Since the last record().
  };
  struct Contents {
    abi::Range claimed;
    std::uint64_t bytes;
  };
  struct Recording;

  explicit Sweep(const Plan& element) : element_(&element) {}

  bool add_buffers(const Plan& plan, std::size_t offset);
  static std::optional<Contents> contents_of(const Buffer& buffer, abi::Address element);
  static bool take_buffer(Buffer& buffer, abi::Address element, std::uint64_t& room, const Tools& tools);
  bool take_element(abi::Address at, const Tools& tools);
  std::uint64_t take_with_one_string(abi::Address at, std::uint64_t count, const Tools& tools);
  void give_back(abi::Address element, const Buffer* end, Claims& claims);
  static void record(const Plan& plan, Recording& recording);

  const Plan* element_;
  std::vector<Buffer> buffers_;
};

}  // namespace shipscan::native
