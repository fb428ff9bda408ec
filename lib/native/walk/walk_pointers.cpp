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

using PointerKind = shape::Pointer::Kind;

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

ReachedBy reach_of(PointerKind kind) {
  switch (kind) {
    case PointerKind::reference:
      return ReachedBy::reference;
    case PointerKind::raw:
      return ReachedBy::pointer;
    case PointerKind::unique:
      return ReachedBy::owner;
    case PointerKind::unique_array:
      return ReachedBy::array_deleter;
    case PointerKind::buffer:
      return ReachedBy::buffer_deleter;
    default:
      return ReachedBy::deleter;
  }
}

}  // namespace

void Walker::visit(const Value& value, const shape::Pointer& pointer) {
  recorder_.add_bytes(pointer.kind == PointerKind::unique ? wire::kFlag : wire::kPointer);
  const Address address = abi::load_word(value.at);
  if (address == 0) {
    if (pointer.kind == PointerKind::reference) report_dangling("null");
    return;
  }
  const Plan& target = pointer.target->get();
  const bool deletes = pointer.kind == PointerKind::unique || pointer.kind == PointerKind::counted;
  const Lead lead = lead_of(target, address, deletes || pointer.kind == PointerKind::reference);
  if (lead == Lead::to_constant && deletes) report_dangling("not allocated with new");
  if (lead != Lead::on) return;

  const ReachedBy reach = reach_of(pointer.kind);
  holder_may_free_ = value.holder != nullptr && value.holder->written_destructor && reach != ReachedBy::reference;
  if (value.extent && !deletes) return follow_array(target, address, *value.extent, reach);
  if (pointer.kind == PointerKind::raw) return visit_unowned(value, target, address);
  if (reach == ReachedBy::array_deleter || reach == ReachedBy::buffer_deleter ||
      (pointer.kind == PointerKind::custom && !target.is_class)) {
    if (!memory_.readable(address, 1)) {
      return pointer.kind == PointerKind::custom ? report_unreadable(address) : report_unreadable(value, address);
    }
    return recorder_.report(problems::unknown_extent(recorder_, target));
  }
  if (const auto object = reach == ReachedBy::owner && target.polymorphic ? dynamic_value(address) : std::nullopt) {
    recorder_.add_bytes(wire::kPointer + (object->at != address ? wire::kOffset : 0));  // Its type, and the base.
  }
  const std::uint64_t dangling = dangling_;
  follow(target, address, reach, value.whole_row);
  if (dangling_ != dangling && deletes) abandon(value.floor);
}

// Reports a pointer that must not be followed, and lets one pass that means the same in every process.
Walker::Lead Walker::lead_of(const Plan& target, Address address, bool must_be_defined) {
  if (target.singleton && need_module_at(address)) return Lead::to_constant;
  if (const auto* handle = target.as<shape::Handle>(); handle != nullptr && !handle->is_live) {
    if (address <= handle->last_constant) return Lead::to_constant;
    recorder_.report(handle->problem);
    return Lead::reported;
  }
  if (const auto* refused = target.as<shape::Refused>(); refused != nullptr && target.size == 0) {
    if (const auto device = memory_.device_memory(address)) {
      recorder_.report(problems::device_pointer(*device));
    } else {
      recorder_.report(refused->incomplete && !must_be_defined ? problems::opaque(recorder_, target)
                                                               : refused->problem);
    }
    return Lead::reported;
  }
  return inspection_.planner->program().is_constant(address) && need_module_at(address) ? Lead::to_constant : Lead::on;
}

void Walker::visit_unowned(const Value& value, const Plan& target, Address address) {
  const bool one_object = target.polymorphic ? dynamic_value(address).has_value() : target.single;
  if (one_object) return follow(target, address, ReachedBy::pointer, value.whole_row);
  manifest_.has_inner_pointers = true;
  if (ends_sibling_array(value.holder, value.holder_at, address, target)) {
    manifest_.past_ends.insert(value.at);
    return;
  }
  if (!ledger_.is_outside(address, target, claims_)) {
    if (ledger_.is_buried(address, target)) recorder_.report(problems::buried_object());
    return;
  }

  if (!memory_.readable(address, 1)) return report_unreadable(address);
  if (!is_aligned(address, target)) return report_dangling("misaligned");
  if (target.polymorphic) return report_dangling("not a live object");
  recorder_.report(problems::unknown_extent(recorder_, target));
  if (target.is_class && memory_.present(address, target.data_size)) {
    ledger_.note_guess();
    follow_exact(target, address, ReachedBy::guess, false);
  }
}

std::optional<Walker::Value> Walker::dynamic_value(Address address) {
  const std::optional<abi::CompleteObject> object = abi::complete_object(address, memory_);
  if (!object) return std::nullopt;
  const Plan*& plan = vtables_[object->vtable];
  if (plan == nullptr) plan = &inspection_.planner->for_vtable(object->vtable);
  return plan != &not_an_object() ? std::optional(Value{plan, object->at}) : std::nullopt;
}

void Walker::follow(const Plan& target, Address address, ReachedBy reach, bool whole_row) {
  if (target.derived != nullptr && reach != ReachedBy::owner) {
    const Plan& derived = target.derived->get();
    if (whole_row) recorder_.set_type(derived.type);
    return follow(derived, address - target.offset_in_derived, reach, whole_row);
  }
  if (const auto object = target.polymorphic ? dynamic_value(address) : Value{&target, address}) {
    check_allocation(*object->plan, reach);
    return target.polymorphic ? follow_dynamic(*object, reach, whole_row)
                              : follow_exact(target, address, reach, whole_row);
  }
  if (!memory_.readable(address, 1)) return report_unreadable(address);
  report_dangling(is_aligned(address, target) ? "not a live object" : "misaligned");
}

void Walker::follow_dynamic(const Value& object, ReachedBy reach, bool whole_row) {
  if (whole_row && !object.plan->type.name.empty()) recorder_.set_type(object.plan->type);
  follow_exact(*object.plan, object.at, reach, false);
}

void Walker::follow_exact(const Plan& plan, Address at, ReachedBy reach, bool whole_row) {
  const std::size_t size = plan.data_size;
  if (!(plan.plain ? memory_.present(at, size) : memory_.readable(at, size))) return report_unreadable(at);
  // The root, or a reference to a plain value, may well be a member of a packed class.
  if (!is_aligned(at, plan) && reach != ReachedBy::root &&
      (!plan.plain || reach == ReachedBy::owner || reach == ReachedBy::guess)) {
    return report_dangling("misaligned");
  }
  const std::optional<const Overlap*> overlap = claim({at, at + size}, &plan, reach);
  if (!overlap) {
    if (plan.hinted) check_descriptors_again({&plan, at});
    return;
  }
  schedule({.plan = &plan, .at = at, .overlap = *overlap, .whole_row = whole_row});
}

// The receiver allocates with the global operator new, so nothing may free the object in another way.
void Walker::check_allocation(const Plan& plan, ReachedBy reach) {
  const bool may_free = reach != ReachedBy::root && reach != ReachedBy::reference && reach != ReachedBy::view &&
                        reach != ReachedBy::guess;
  if (plan.own_allocation && may_free) recorder_.report(problems::own_allocation());
}

void Walker::follow_array(const Plan& element, Address address, std::uint64_t count, ReachedBy reach) {
  static const auto* const edge = new core::Edge{std::string(core::kAnyElement)};
  if (reach == ReachedBy::pointer || reach == ReachedBy::deleter) {
    if (count == detail::kOneObject) return follow(element, address, reach, false);
    reach = reach == ReachedBy::pointer ? ReachedBy::pointer_to_array : ReachedBy::array_deleter;
  }
  if (count == detail::kOneObject) count = 1;
  if (count > (UINTPTR_MAX - address) / std::max<std::size_t>(element.size, 1)) {
    return report_dangling("its declared extent is negative or too large");
  }
  check_allocation(element, reach);
  ledger_.note_end(address + (count * element.size), &element);
  Elements elements{.element = &element, .edge = edge, .floor = top()};
  if (open_block(elements, {address, address, count}, reach)) tasks_.emplace_back(elements);
}

// Near the root, targets are walked where they are met, which gives exact paths. Deeper down, a target that is reached
// through the same member as an enclosing one waits for that one to finish, so a long list needs no deep stack.
void Walker::schedule(Value value) {
  constexpr std::size_t kDeepStack = 1024;
  if (tasks_.size() < kDeepStack) {
    value.floor = top();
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
  recorder_.add_bytes(wire::kPointer);
  const Address manager = abi::load_word(value.at + erased.manager_offset);
  if (manager == 0) return;
  const Plan*& held = managers_[{manager, erased.manager_name}];
  if (held == nullptr) held = &inspection_.planner->for_manager(manager, erased.manager_name);
  // Only a manager that the debug info vouches for is called.
  if (const auto* refused = held->as<shape::Refused>()) {
    if (refused->problem.code == Code::dangling_pointer) abandon(value.floor);
    return recorder_.report(refused->problem);
  }

  need_module_at(manager);
  if (erased.invoker_offset != 0) {
    recorder_.add_bytes(wire::kPointer);
    if (!need_module_at(abi::load_word(value.at + erased.invoker_offset))) {
      return report_dead(value, "not a live object");
    }
  }
  if (value.whole_row) recorder_.set_type(held->type);
  const Address target = erased.target(manager, value.at);
  if (value.at <= target && target < value.at + value.plan->size) {
    tasks_.emplace_back(
        Value{.plan = held, .at = target, .overlap = value.overlap, .whole_row = false, .floor = value.floor});
  } else {
    check_allocation(*held, ReachedBy::owner);
    const std::uint64_t dangling = dangling_;
    follow_exact(*held, target, ReachedBy::owner, false);
    if (dangling_ != dangling) abandon(value.floor);
  }
}

void Walker::report_unreadable(Address address) {
  if (const auto device = memory_.device_memory(address)) return recorder_.report(problems::device_pointer(*device));
  report_dangling("not mapped");
}

void Walker::report_unreadable(const Value& owner, Address address) {
  report_unreadable(address);
  if (!memory_.device_memory(address)) abandon(owner.floor);
}

}  // namespace shipscan::native
