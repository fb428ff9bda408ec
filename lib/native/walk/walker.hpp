// One pass over an object graph. It follows plans and feeds a Recorder, with a stack of its own instead of recursion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/abi/libstdcxx.hpp"
#include "native/adapter.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"
#include "native/walk/claims.hpp"
#include "native/walk/pointer_ledger.hpp"

namespace shipscan::native {

/// What the passes of one inspection share.
struct Inspection {
  std::shared_ptr<Planner> planner;
  host::MemoryProbe memory{};
  PointerLedger ledger{};
  std::map<const AdapterRule*, std::unique_ptr<Adapter>> adapters{};
};

class Walker {
 public:
  Walker(Inspection& inspection, core::Recorder& recorder)
      : inspection_(inspection), memory_(inspection.memory), ledger_(inspection.ledger), recorder_(recorder) {}

  void walk(const Plan& root, abi::Address at);

  [[nodiscard]] const Claims& claims() const { return claims_; }

 private:
  using Address = abi::Address;

  /// An object whose own bytes are known to be readable.
  struct Value {
    const Plan* plan;
    Address at;
    const Overlap* overlap = nullptr;
    const Plan* holder = nullptr;  // The class that it is a member of, if any.
    Address holder_at = 0;
    std::optional<std::uint64_t> extent{};  // Declared for the pointer in it.
    bool is_base = false;
    bool whole_row = true;  // The recorder's current value is just this, so its real type may stand for that.
  };

  // What is left to do. Each task does one step at a time, and may push others.
  struct Leave {};
  struct Fields {
    Value record;
    std::size_t next = 0;
  };
  struct Elements {
    const Plan* element;
    const core::Edge* edge;
    const shape::Container* container = nullptr;  // With `cursor`; null for an array.
    std::optional<abi::BlockCursor> cursor{};
    Address at = 0;
    std::uint64_t left = 0;  // In the current block.
    const Overlap* overlap = nullptr;
    std::uint64_t position = 0;
    bool few = false;
  };
  struct Parts {
    std::vector<AdaptedPart> parts;
    std::size_t next = 0;
  };
  struct Chain {  // Links of a deep structure, taken in turn instead of one inside the other.
    const core::Edge* edge;
    std::vector<Value> links;
  };
  using Task = std::variant<Leave, Value, Fields, Elements, Parts, Chain>;

  enum class Hold : std::uint8_t { root, owner, borrower, guess };

  struct SharedOwner {
    core::RowId row;
    Address object;
  };

  // walker.cpp: the loop, and values that lie in place
  void step(Leave& leave);
  void step(Value& value);
  void step(Fields& fields);
  void step(Parts& parts);
  void step(Chain& chain);
  void enter(const core::Edge* edge, const Value& value);
  void visit(const Value& value);
  void visit(const Value& value, const shape::Bytes& bytes);
  void visit(const Value& value, const shape::Record& record);
  void visit(const Value& value, const shape::Choice& choice);
  void visit(const Value& value, const shape::Code& code);
  void visit(const Value& value, const shape::Descriptor& descriptor);
  void visit(const Value& value, const shape::Handle& handle);
  void visit(const Value& value, const shape::Text& text);
  void visit(const Value& value, const shape::Union& choice);
  void visit(const Value& value, const shape::Adapted& adapted);
  void visit(const Value& value, const shape::Refused& refused);
  void visit_virtual_base(const Value& record, const shape::Record::VirtualBase& base);
  void charge_plain(const Plan& plan, Address at, const Overlap* overlap);

  // walk_containers.cpp
  void step(Elements& elements);
  void visit(const Value& value, const shape::Array& array);
  void visit(const Value& value, const shape::Container& container);
  void check_descriptor(const Plan& plan, Address at);
  void check_descriptors_again(const Value& value);
  void visit_string(const Value& value, const shape::Container& string);
  bool open_block(Elements& elements, const abi::Block& block, Hold hold);
  core::Element element_at(const Elements& elements);

  // walk_pointers.cpp
  void visit(const Value& value, const shape::Pointer& pointer);
  void visit(const Value& value, const shape::Erased& erased);
  bool leads_on(const Plan& target, Address address, bool must_be_defined);
  void visit_unowned(const Value& value, const Plan& target, Address address);
  void follow(const Plan& target, Address address, Hold hold, bool whole_row);
  void follow_exact(const Plan& plan, Address at, Hold hold, bool whole_row);
  void follow_dynamic(const Value& object, Hold hold, bool whole_row);
  void follow_array(const Plan& element, Address address, std::uint64_t count);
  std::optional<Value> dynamic_value(Address address);
  std::optional<const Overlap*> claim(abi::Range range, bool plain, Hold hold);
  void schedule(const Value& value);
  void report_unreadable(Address address);

  // walk_shared.cpp
  void visit(const Value& value, const shape::Shared& shared);
  const ControlBlock* control_block_at(Address block);
  std::optional<Value> owned_in_plain_sight(const Plan& target, Address pointer, Address block,
                                            const ControlBlock& kind);
  bool visit_control_block(const Value& holder, Address block, Address pointer);

  Inspection& inspection_;
  host::MemoryProbe& memory_;
  PointerLedger& ledger_;
  core::Recorder& recorder_;

  std::deque<Task> tasks_;  // A deque, so that a task stays in place while it pushes others.
  std::vector<Chain*> chains_;
  Claims claims_;
  std::unordered_map<Address, core::RowId> owners_;  // Of what is likely to have other holders.
  std::unordered_map<Address, SharedOwner> shared_owners_;

  std::unordered_set<Address> descriptors_;  // The integers that have been reported.

  // These save taking the planner's lock for every object.
  std::unordered_map<Address, const Plan*> vtables_;
  std::map<std::pair<Address, std::string_view>, const Plan*> managers_;
  std::unordered_map<Address, const ControlBlock*> block_kinds_;
};

}  // namespace shipscan::native
