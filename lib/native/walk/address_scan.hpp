// Finds addresses of this process in bytes that a plan would copy as they are. plan/address_slots.hpp says which words
// are looked at, and host/address_test.hpp what counts as an address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/recorder.hpp"
#include "host/address_test.hpp"
#include "host/memory_probe.hpp"
#include "native/dwarf/program.hpp"
#include "native/plan/plan.hpp"
#include "native/walk/pointer_ledger.hpp"

namespace shipscan::native {

class AddressScan {
 public:
  AddressScan(core::Recorder& recorder, host::MemoryProbe& memory, const dwarf::Program& program,
              const PointerLedger& ledger)
      : recorder_(recorder), memory_(memory), program_(program), ledger_(ledger), test_(memory) {}

  /// For the recorder's current value.
  void scan(const Plan& plan, abi::Address at, bool in_element) {
    if (in_element ? plan.scanned_in_bulk : !plan.slots.empty()) scan_slots(plan, at, {.alone = !in_element});
  }

  /// For its plain elements.
  void scan_elements(const core::Edge& edge, const Plan& element, abi::Address at, std::uint64_t count);

  [[nodiscard]] std::size_t errors() const { return errors_; }

 private:
  /// What the classes around a slot say of it.
  struct Context {
    bool alone = false;           // It is not one of many.
    bool owner = false;           // One has a destructor, and no pointer that this could free.
    bool deep_in_buffer = false;  // It is in a long array of bytes, which may well be filled only in part.
    bool for_arguments = false;   // It is where a template keeps values that hold no pointer.
  };
  struct Level {
    const core::Edge* edge;
    const core::Type* type;
  };

  void scan_slots(const Plan& plan, abi::Address at, Context context);
  void scan_words(const AddressSlot& slot, abi::Address at, const Context& context);
  void scan_bytes(const AddressSlot& slot, abi::Address at, const Context& context);
  bool scan_word(const AddressSlot& slot, abi::Address at, const Context& context);
  [[nodiscard]] abi::Address address_in(const AddressSlot& slot, std::uint64_t word, const Context& context);
  [[nodiscard]] bool starts_other_block(abi::Address address, abi::Address at);
  void report(const AddressSlot& slot, abi::Address at, abi::Address address, const Context& context);

  core::Recorder& recorder_;
  host::MemoryProbe& memory_;
  const dwarf::Program& program_;
  const PointerLedger& ledger_;
  host::AddressTest test_;
  std::vector<Level> path_;  // From the recorder's current value, which is entered only for a finding.
  std::unordered_set<abi::Address> reported_;
  std::size_t errors_ = 0;
  std::unordered_map<const AddressSlot*, int> weak_tries_;
};

}  // namespace shipscan::native
