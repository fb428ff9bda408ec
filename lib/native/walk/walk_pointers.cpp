// The part of Walker that follows references, raw and unique pointers, and type-erased values.
#include <algorithm>

#include "core/path.hpp"
#include "native/abi/itanium.hpp"
#include "native/plan/refusals.hpp"
#include "native/plan/wire.hpp"
#include "native/walk/problems.hpp"
#include "native/walk/walker.hpp"

namespace shipscan::native {
namespace {

using Kind = shape::Pointer::Kind;

// Packing can loosen an alignment without a trace in the debug info, so nothing beyond a word's is demanded.
bool is_aligned(abi::Address address, const Plan& plan) { return address % std::min(plan.alignment, abi::kWord) == 0; }

// Whether `address` is just past an array that is a member of the same object as the pointer.
bool ends_sibling_array(const Plan* holder, abi::Address holder_at, abi::Address address, const Plan& target) {
  const auto* record = holder != nullptr ? holder->as<shape::Record>() : nullptr;
  const auto ends_there = [&](const Field& field) {
    const bool array = field.plan->as<shape::Array>() != nullptr || field.plan->identity.starts_with("std::array<");
    return array && holder_at + field.offset + field.plan->size == address && target.size != 0 &&
           field.plan->size % target.size == 0;
  };
  return record != nullptr &&
         (std::ranges::any_of(record->plain_fields, ends_there) || std::ranges::any_of(record->steps, ends_there));
}

}  // namespace

void Walker::visit(const Value& value, const shape::Pointer& pointer) {
  recorder_.add_bytes(pointer.wire_bytes);
  const Address address = abi::load_word(value.at);
  if (address == 0) {
    if (pointer.kind == Kind::reference) recorder_.report(problems::dangling("null"));
    return;
  }
  const Plan& target = pointer.target->get();
  if (!leads_on(target, address, pointer.kind == Kind::reference || pointer.kind == Kind::unique)) return;
  if (value.extent) return follow_array(target, address, *value.extent);

  if (pointer.kind == Kind::raw) return visit_unowned(value, target, address);
  if (pointer.kind == Kind::unique_array || (pointer.kind == Kind::custom && !target.is_class)) {
    if (!memory_.readable(address, 1)) return report_unreadable(address);
    return recorder_.report(problems::unknown_extent(recorder_, target));
  }
  follow(target, address, pointer.kind == Kind::reference ? Hold::borrower : Hold::owner, value.whole_row);
}

// Reports a pointer that must not be followed, and lets one pass that means the same in every process.
bool Walker::leads_on(const Plan& target, Address address, bool must_be_defined) {
  const dwarf::Program& program = inspection_.planner->program();
  if (target.singleton && program.module_at(address) != nullptr) return false;
  if (const auto* handle = target.as<shape::Handle>(); handle != nullptr && !handle->is_live) {
    if (address > handle->last_constant) recorder_.report(handle->problem);
    return false;
  }
  if (const auto* refused = target.as<shape::Refused>(); refused != nullptr && target.size == 0) {
    if (const auto device = memory_.device_memory(address)) {
      recorder_.report(problems::device_pointer(*device));
    } else {
      recorder_.report(refused->incomplete && !must_be_defined ? problems::opaque(recorder_, target)
                                                               : refused->problem);
    }
    return false;
  }
  return !program.is_constant(address);
}

void Walker::visit_unowned(const Value& value, const Plan& target, Address address) {
  const bool one_object = target.polymorphic ? dynamic_value(address).has_value() : target.single;
  if (one_object) return follow(target, address, Hold::borrower, value.whole_row);
  if (ends_sibling_array(value.holder, value.holder_at, address, target)) return;
  if (!ledger_.is_outside(address, target, claims_)) {
    if (ledger_.is_buried(address, target)) recorder_.report(problems::buried_object());
    return;
  }

  if (!memory_.readable(address, 1)) return report_unreadable(address);
  if (!is_aligned(address, target)) return recorder_.report(problems::dangling("misaligned"));
  if (target.polymorphic) return recorder_.report(problems::dangling("not a live object"));
  recorder_.report(problems::unknown_extent(recorder_, target));
  if (target.is_class && memory_.present(address, target.data_size)) {
    ledger_.note_guess();
    follow_exact(target, address, Hold::guess, false);
  }
}

std::optional<Walker::Value> Walker::dynamic_value(Address address) {
  const std::optional<abi::CompleteObject> object = abi::complete_object(address, memory_);
  if (!object) return std::nullopt;
  const Plan*& plan = vtables_[object->vtable];
  if (plan == nullptr) plan = &inspection_.planner->for_vtable(object->vtable);
  return plan != &not_an_object() ? std::optional(Value{plan, object->at}) : std::nullopt;
}

void Walker::follow(const Plan& target, Address address, Hold hold, bool whole_row) {
  if (target.derived != nullptr && hold != Hold::owner) {
    const Plan& derived = target.derived->get();
    if (whole_row) recorder_.set_type(derived.type);
    return follow(derived, address - target.offset_in_derived, hold, whole_row);
  }
  if (!target.polymorphic) return follow_exact(target, address, hold, whole_row);
  if (const std::optional<Value> object = dynamic_value(address)) return follow_dynamic(*object, hold, whole_row);
  if (!memory_.readable(address, 1)) return report_unreadable(address);
  recorder_.report(problems::dangling(is_aligned(address, target) ? "not a live object" : "misaligned"));
}

void Walker::follow_dynamic(const Value& object, Hold hold, bool whole_row) {
  if (whole_row && !object.plan->type.name.empty()) recorder_.set_type(object.plan->type);
  follow_exact(*object.plan, object.at, hold, false);
}

void Walker::follow_exact(const Plan& plan, Address at, Hold hold, bool whole_row) {
  const std::size_t size = plan.data_size;
  if (!(plan.plain ? memory_.present(at, size) : memory_.readable(at, size))) return report_unreadable(at);
  // The root, or a reference to a plain value, may well be a member of a packed class.
  if (!is_aligned(at, plan) && hold != Hold::root && (!plan.plain || hold != Hold::borrower)) {
    return recorder_.report(problems::dangling("misaligned"));
  }
  const std::optional<const Overlap*> overlap = size > 0 ? claim({at, at + size}, plan.plain, hold) : nullptr;
  if (!overlap) {
    if (ledger_.is_buried(at, plan)) recorder_.report(problems::buried_object());
    if (plan.hinted) check_descriptors_again({&plan, at});
    return;
  }
  schedule({.plan = &plan, .at = at, .overlap = *overlap, .whole_row = whole_row});
}

void Walker::follow_array(const Plan& element, Address address, std::uint64_t count) {
  static const auto* const edge = new core::Edge{std::string(core::kAnyElement)};
  recorder_.add_bytes(wire::kLength);
  if (count == 1) return follow(element, address, Hold::borrower, false);
  if (count > (UINTPTR_MAX - address) / std::max<std::size_t>(element.size, 1)) {
    return recorder_.report(problems::dangling("its declared extent is negative or too large"));
  }
  ledger_.note_end(address + (count * element.size), &element);
  Elements elements{&element, edge};
  if (open_block(elements, {address, address, count}, Hold::borrower)) tasks_.emplace_back(elements);
}

// Nothing if all of the range is already someone else's; else the part of it that is, or null.
std::optional<const Overlap*> Walker::claim(abi::Range range, bool plain, Hold hold) {
  constexpr std::size_t kWorthNaming = 4096;
  const Claims::Claim claim = claims_.claim(range, plain);
  if (hold != Hold::guess && (claim.repeated || claim.overlap != nullptr)) ledger_.note_owner(range);
  if (claim.repeated) {
    if (const auto owner = owners_.find(range.begin); owner != owners_.end()) recorder_.share(owner->second);
    return std::nullopt;
  }
  if (hold == Hold::borrower || range.size() >= kWorthNaming) owners_.try_emplace(range.begin, recorder_.row());
  return claim.overlap;
}

// Near the root, targets are walked where they are met, which gives exact paths. Deeper down, a target that is reached
// through the same member as an enclosing one waits for that one to finish, so a long list needs no deep stack.
void Walker::schedule(const Value& value) {
  constexpr std::size_t kDeepStack = 1024;
  if (tasks_.size() < kDeepStack) {
    tasks_.emplace_back(value);
    return;
  }
  const auto chain = std::ranges::find(chains_, &recorder_.edge(), &Chain::edge);
  if (chain != chains_.end()) {
    (*chain)->links.push_back(value);
  } else {
    chains_.push_back(&std::get<Chain>(tasks_.emplace_back(Chain{&recorder_.edge(), {value}})));
  }
}

void Walker::visit(const Value& value, const shape::Erased& erased) {
  recorder_.add_bytes(wire::kCode);
  const Address manager = abi::load_word(value.at + erased.manager_offset);
  if (manager == 0) return;
  const Plan*& held = managers_[{manager, erased.manager_name}];
  if (held == nullptr) held = &inspection_.planner->for_manager(manager, erased.manager_name);
  // Only a manager that the debug info vouches for is called.
  if (const auto* refused = held->as<shape::Refused>()) return recorder_.report(refused->problem);

  if (erased.target == &abi::function_target) recorder_.add_bytes(wire::kCode);  // Its invoker.
  if (value.whole_row) recorder_.set_type(held->type);
  const Address target = erased.target(manager, value.at);
  if (value.at <= target && target < value.at + value.plan->size) {
    tasks_.emplace_back(Value{.plan = held, .at = target, .overlap = value.overlap, .whole_row = false});
  } else {
    follow_exact(*held, target, Hold::owner, false);
  }
}

void Walker::report_unreadable(Address address) {
  const auto device = memory_.device_memory(address);
  recorder_.report(device ? problems::device_pointer(*device) : problems::dangling("not mapped"));
}

}  // namespace shipscan::native
