// What the passes of one inspection share with each other, and with pack().
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "host/memory_probe.hpp"
#include "native/abi/memory.hpp"
#include "native/plan/adapter.hpp"
#include "native/plan/planner.hpp"
#include "native/walk/edge_pointers.hpp"
#include "native/walk/pointer_ledger.hpp"

namespace shipscan::native {

/// Both give the same report and the same payload, and the tests hold them to it.
enum class Pace : std::uint8_t { sweeping, stepwise };

struct Inspection {
  std::shared_ptr<Planner> planner;
  Receiver receiver{};
  Pace pace = Pace::sweeping;
  host::MemoryProbe memory{};
  PointerLedger ledger{};
  std::map<const AdapterRule*, std::unique_ptr<Adapter>> adapters{};
  EdgePointers edge_pointers{};
  abi::Range returned_frames{};  ///< The part of this thread's stack that is below the user's call.

  std::unordered_set<abi::Address> unplaceable{};  ///< Loans that an earlier pass found to fit into no allocation,
  std::set<std::pair<abi::Address, abi::Address>> inside_constructed{};  ///< or inside a constructed object.

  /// What the codecs have returned, by value. Each is called once, and pack() writes what was walked.
  std::map<std::pair<abi::Address, const detail::Codec*>, std::shared_ptr<const void>> stand_ins{};

  std::unordered_map<abi::Address, std::vector<abi::Address>> node_orders{};  ///< Of large hash tables.

  /// A cursor over the readable container at `at`.
  [[nodiscard]] abi::BlockCursor cursor(const abi::ContainerLayout& layout, abi::Address at, const Plan& element);
};

}  // namespace shipscan::native
