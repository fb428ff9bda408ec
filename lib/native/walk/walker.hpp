// One pass over an object graph. It follows plans and feeds a Recorder, with a stack of its own instead of recursion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/abi/libstdcxx.hpp"
#include "native/plan/adapter.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"
#include "native/walk/claims.hpp"
#include "native/walk/inspection.hpp"
#include "native/walk/manifest.hpp"
#include "native/walk/pointer_ledger.hpp"
#include "native/walk/sweep.hpp"

namespace shipscan::native {

class Walker {
 public:
  Walker(Inspection& inspection, core::Recorder& recorder)
      : inspection_(inspection), memory_(inspection.memory), ledger_(inspection.ledger), recorder_(recorder) {}

  void walk(const Plan& root, abi::Address at);

  /// Settles the loans, and records what they cost. Call it once, after walk().
  [[nodiscard]] Manifest finish();

  [[nodiscard]] std::size_t open_descriptors() const { return descriptors_.size(); }

 private:
  using Address = abi::Address;

  /// A depth in `tasks_`. From there up lies what is left of one whole: a pointer's target, or a container's elements.
  using Floor = std::uint32_t;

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
    Floor floor = 0;        // Of the whole that holds it by value.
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
    Floor floor = 0;                        // Of the elements,
    Floor owner_floor = 0;                  // and of the container.
    std::optional<Sweep>* sweep = nullptr;  // Once it has been asked for.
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

  enum class Lead : std::uint8_t { on, to_constant, reported };

  struct SharedOwner {
    core::RowId row;
    Address pointer;  // Of the first holder.
    Address object;   // 0 unless it lies in the block.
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
  void visit(const Value& value, const shape::Coded& coded);
  void visit(const Value& /*value*/, const shape::Rebuilt& /*rebuilt*/) {}
  void visit(const Value& value, const shape::Union& choice);
  void visit(const Value& value, const shape::Adapted& adapted);
  void visit(const Value& value, const shape::Refused& refused);
  void visit_virtual_base(const Value& record, const shape::Record::VirtualBase& base);
  void charge_plain(const Plan& plan, Address at, const Overlap* overlap);
  [[nodiscard]] Floor top() const { return static_cast<Floor>(tasks_.size()); }
  void abandon(Floor floor);
  void report_dangling(const char* detail);
  void report_dead(const Value& owner, const char* detail);

  // walk_containers.cpp
  void step(Elements& elements);
  void visit(const Value& value, const shape::Array& array);
  void visit(const Value& value, const shape::Container& container);
  void check_descriptor(const Plan& plan, Address at);
  void check_descriptors_again(const Value& value);
  void visit_string(const Value& value, const shape::Container& string);
  bool open_next_block(Elements& elements, const std::optional<abi::Block>& block);
  bool open_block(Elements& elements, const abi::Block& block, ReachedBy reach);

  // walk_sweeps.cpp
  Sweep* sweep_for(Elements& elements);
  void sweep_block(Elements& elements);
  void sweep_nodes(Elements& elements, std::optional<abi::Block>& node);
  void record_swept(Elements& elements, std::uint64_t count);

  // walk_pointers.cpp
  void visit(const Value& value, const shape::Pointer& pointer);
  void visit(const Value& value, const shape::Erased& erased);
  Lead lead_of(const Plan& target, Address address, bool must_be_defined);
  void visit_unowned(const Value& value, const Plan& target, Address address);
  void follow(const Plan& target, Address address, ReachedBy reach, bool whole_row);
  void follow_exact(const Plan& plan, Address at, ReachedBy reach, bool whole_row);
  void follow_dynamic(const Value& object, ReachedBy reach, bool whole_row);
  void follow_array(const Plan& element, Address address, std::uint64_t count, ReachedBy reach);
  void check_allocation(const Plan& plan, ReachedBy reach);
  std::optional<Value> dynamic_value(Address address);
  void schedule(Value value);
  void report_unreadable(Address address);
  void report_unreadable(const Value& owner, Address address);

  // walk_manifest.cpp
  std::optional<const Overlap*> claim(abi::Range range, const Plan* plan, ReachedBy reach, bool has_links = false);
  std::uint64_t claim_bytes(abi::Range range, ReachedBy reach);
  void need(dwarf::Module* module);
  bool need_module_at(Address address);
  void need_declaration(const Plan& plan);

  // walk_shared.cpp
  void visit(const Value& value, const shape::Shared& shared);
  const ControlBlock* control_block_at(Address block);
  std::optional<Value> owned_in_plain_sight(const Plan& target, Address pointer, Address block,
                                            const ControlBlock& kind);
  void add_block(const SharedBlock& block);
  void follow_shared(const Value& holder, const Plan& target, const Value& object, Address block,
                     const ControlBlock& kind);
  bool visit_control_block(const Value& holder, Address block, Address pointer);

  Inspection& inspection_;
  host::MemoryProbe& memory_;
  PointerLedger& ledger_;
  core::Recorder& recorder_;

  std::deque<Task> tasks_;  // A deque, so that a task stays in place while it pushes others.
  std::vector<Chain*> chains_;
  Claims claims_;
  std::unordered_map<const Plan*, std::optional<Sweep>> sweeps_;
  std::uint64_t second_owners_ = 0;
  std::uint64_t dangling_ = 0;  // Pointers that led to no object.
  Coverage constructed_;        // Objects that the receiver constructs, and that nothing may be shipped into.
  std::vector<Loan> loans_;
  bool holder_may_free_ = false;  // Of the pointer or view that was visited last.
  Manifest manifest_;
  dwarf::Module* latest_module_ = nullptr;
  std::set<std::tuple<Address, const Plan*, SharedBlock::Form>> shipped_kinds_;
  std::unordered_map<Address, core::RowId> owners_;  // Of what is likely to have other holders.
  std::unordered_map<Address, SharedOwner> shared_owners_;

  std::unordered_set<Address> descriptors_;  // The integers that have been reported.

  // These save taking the planner's lock for every object.
  std::unordered_map<Address, const Plan*> vtables_;
  std::map<std::pair<Address, std::string_view>, const Plan*> managers_;
  std::unordered_map<Address, const ControlBlock*> block_kinds_;
};

}  // namespace shipscan::native
