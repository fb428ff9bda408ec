#include "native/walk/pointer_walker.hpp"

#include <algorithm>

#include "core/path.hpp"
#include "native/abi/itanium.hpp"
#include "native/plan/refusals.hpp"
#include "native/plan/wire.hpp"
#include "native/walk/hidden_arrays.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {
namespace {

using abi::Address;
using PointerKind = shape::Pointer::Kind;

// Packing can loosen an alignment without a trace in the debug info, so nothing beyond a word's is demanded.
bool is_aligned(Address address, const Plan& plan) { return address % std::min(plan.alignment, abi::kWord) == 0; }

// Whether `address` is just past an array that is a member of the same object as the pointer.
bool ends_sibling_array(const Value& pointer, Address address, const Plan& target) {
  const auto* record = pointer.holder != nullptr ? pointer.holder->as<shape::Record>() : nullptr;
  const auto ends_there = [&](const Field& field) {
    const bool array = field.plan->as<shape::Array>() != nullptr || field.plan->identity.starts_with("std::array<");
    return array && pointer.holder_at + field.offset + field.plan->size == address && target.size != 0 &&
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
    case PointerKind::custom_free:
      return ReachedBy::buffer_deleter;
    case PointerKind::counted:
    case PointerKind::custom:
      break;
  }
  return ReachedBy::deleter;
}

}  // namespace

void PointerWalker::visit(const Value& value, const shape::Pointer& pointer) {
  core::Recorder& recorder = pass_.recorder;
  recorder.add_bytes(pointer.kind == PointerKind::unique ? wire::kFlag : wire::kPointer);
  const Address address = abi::load_word(value.at);
  if (address == 0) {
    if (pointer.kind == PointerKind::reference) pass_.dead.report("null");
    return;
  }
  const Plan& target = pointer.target->get();
  const bool deletes = pointer.kind == PointerKind::unique || pointer.kind == PointerKind::counted;
  const Target found = classify(target, address, deletes || pointer.kind == PointerKind::reference);
  if (found == Target::constant && deletes) pass_.dead.report("not allocated with new");
  if (found != Target::object) return;

  const Route route{reach_of(pointer.kind), value.loan,
                    value.holder_may_free() && pointer.kind != PointerKind::reference};
  if (value.extent && !deletes) return follow_array(target, address, *value.extent, route);
  if (pointer.kind == PointerKind::raw) return visit_unowned(value, target, address);
  const bool custom = pointer.kind == PointerKind::custom || pointer.kind == PointerKind::custom_free;
  if (pointer.kind == PointerKind::unique_array || pointer.kind == PointerKind::buffer ||
      (custom && !target.is_class)) {
    if (pass_.memory.readable(address, 1)) return recorder.report(problems::unknown_extent(recorder, target));
    return custom ? pass_.dead.report_unreadable(address) : pass_.dead.report_unreadable(value, address);
  }
  const auto dynamic = custom && target.polymorphic ? dynamic_value(address) : std::nullopt;
  if (dynamic ? starts_array(*dynamic, true, pass_.memory)
              : custom && may_start_array(target, address, pass_.memory, pass_.program)) {
    recorder.report(problems::perhaps_array(recorder, target));
  }
  if (const auto object = route.by == ReachedBy::owner && target.polymorphic ? dynamic_value(address) : std::nullopt) {
    recorder.add_bytes(wire::kPointer + (object->at != address ? wire::kOffset : 0));  // Its type, and the base.
  }
  const std::uint64_t dead = pass_.dead.count();
  follow(target, address, route, value.whole_row);
  if (pass_.dead.count() != dead && deletes) pass_.tasks.abandon(value.floor);
}

PointerWalker::Target PointerWalker::classify(const Plan& target, Address address, bool must_be_defined) {
  core::Recorder& recorder = pass_.recorder;
  if (target.singleton && pass_.manifest.need_module_at(address)) return Target::constant;
  if (const auto* handle = target.as<shape::Handle>(); handle != nullptr && !handle->is_live) {
    if (address <= handle->last_constant) return Target::constant;
    recorder.report(handle->problem);
    return Target::reported;
  }
  if (const auto* refused = target.as<shape::Refused>(); refused != nullptr && target.size == 0) {
    if (const auto device = pass_.memory.device_memory(address)) {
      recorder.report(problems::device_pointer(*device));
    } else {
      recorder.report(refused->incomplete && !must_be_defined ? problems::opaque(recorder, target) : refused->problem);
    }
    return Target::reported;
  }
  const bool constant = pass_.program.is_constant(address) && pass_.manifest.need_module_at(address);
  return constant ? Target::constant : Target::object;
}

void PointerWalker::visit_unowned(const Value& value, const Plan& target, Address address) {
  core::Recorder& recorder = pass_.recorder;
  // An iterator may lie past the last element, where a dead one or a stranger can look alive.
  const bool is_position = is_iterator(value);
  const std::optional<Value> object = target.polymorphic && !is_position ? dynamic_value(address) : std::nullopt;
  if (object && starts_array(*object, recorder.in_library(), pass_.memory)) {
    recorder.report(problems::perhaps_array(recorder, target));
  }
  if (target.polymorphic ? object.has_value() : target.single && !is_position) {
    return follow(target, address, {ReachedBy::pointer, 0, value.holder_may_free()}, value.whole_row);
  }
  pass_.manifest.add_inner_pointer();
  if (ends_sibling_array(value, address, target) && may_be_end(recorder)) return pass_.manifest.add_past_end(value.at);
  if (!pass_.ledger.is_outside(address, target, pass_.manifest.claims())) {
    if (pass_.ledger.is_buried(address, target)) return recorder.report(problems::buried_object());
    if (value.plan->as<shape::Pointer>() != nullptr) pass_.inspection.edge_pointers.visit(value, target, recorder);
    return;
  }

  if (!pass_.memory.readable(address, 1)) return pass_.dead.report_unreadable(address);
  if (!is_aligned(address, target)) return pass_.dead.report("misaligned");
  if (target.polymorphic && !is_position) return pass_.dead.report("not a live object");
  recorder.report(problems::unknown_extent(recorder, target));
  if (target.is_class && !target.polymorphic && pass_.memory.present(address, target.data_size)) {
    pass_.ledger.note_guess();
    follow_exact(target, address, {ReachedBy::guess}, false);
  }
}

std::optional<Value> PointerWalker::dynamic_value(Address address) {
  const std::optional<abi::CompleteObject> object = abi::complete_object(address, pass_.memory);
  if (!object) return std::nullopt;
  const Plan*& plan = vtables_[object->vtable];
  if (plan == nullptr) plan = &pass_.inspection.planner->for_vtable(object->vtable);
  return plan != &not_an_object() ? std::optional(Value{plan, object->at}) : std::nullopt;
}

void PointerWalker::follow(const Plan& target, Address address, const Route& route, bool whole_row) {
  if (target.derived != nullptr && route.by != ReachedBy::owner) {
    const Plan& derived = target.derived->get();
    if (whole_row) pass_.recorder.set_type(derived.type);
    return follow(derived, address - target.offset_in_derived, route, whole_row);
  }
  if (const auto object = target.polymorphic ? dynamic_value(address) : Value{&target, address}) {
    check_allocation(*object->plan, route.by);
    return target.polymorphic ? follow_dynamic(*object, route, whole_row)
                              : follow_exact(target, address, route, whole_row);
  }
  if (!pass_.memory.readable(address, 1)) return pass_.dead.report_unreadable(address);
  pass_.dead.report(is_aligned(address, target) ? "not a live object" : "misaligned");
}

void PointerWalker::follow_dynamic(const Value& object, const Route& route, bool whole_row) {
  if (whole_row && !object.plan->type.name.empty()) pass_.recorder.set_type(object.plan->type);
  follow_exact(*object.plan, object.at, route, false);
}

void PointerWalker::follow_exact(const Plan& plan, Address at, const Route& route, bool whole_row) {
  const std::size_t size = plan.data_size;
  if (whole_row && !plan.type.help.empty()) pass_.recorder.set_type(plan.type);
  if (!(plan.plain ? pass_.memory.present(at, size) : pass_.memory.readable(at, size))) {
    return pass_.dead.report_unreadable(at);
  }
  // The root, or a reference to a plain value, may well be a member of a packed class.
  if (!is_aligned(at, plan) && route.by != ReachedBy::root && (!plan.plain || !route.is_loan())) {
    return pass_.dead.report("misaligned");
  }
  const std::optional<const Overlap*> overlap = pass_.manifest.claim({at, at + size}, &plan, route);
  if (!overlap) return pass_.descriptors.check_again(plan, at);
  pass_.tasks.schedule({.plan = &plan,
                        .at = at,
                        .overlap = *overlap,
                        .whole_row = whole_row,
                        .guessed = route.by == ReachedBy::guess,
                        .loan = route.loan_at(at)},
                       pass_.recorder.edge());
}

void PointerWalker::check_allocation(const Plan& plan, ReachedBy by) {
  const bool may_free =
      by != ReachedBy::root && by != ReachedBy::reference && by != ReachedBy::view && by != ReachedBy::guess;
  if (plan.own_allocation && may_free) pass_.recorder.report(problems::own_allocation());
}

void PointerWalker::follow_array(const Plan& element, Address address, std::uint64_t count, Route route) {
  static const auto* const edge = new core::Edge{std::string(core::kAnyElement)};
  if (route.by == ReachedBy::pointer || route.by == ReachedBy::deleter) {
    if (count == detail::kOneObject) return follow(element, address, route, false);
    route.by = route.by == ReachedBy::pointer ? ReachedBy::pointer_to_array : ReachedBy::array_deleter;
  }
  if (count == detail::kOneObject) count = 1;
  if (count > (UINTPTR_MAX - address) / std::max<std::size_t>(element.size, 1)) {
    return pass_.dead.report("its declared extent is negative or too large");
  }
  check_allocation(element, route.by);
  pass_.ledger.note_end({address + (count * element.size), &element, count * element.size});
  task::Elements elements{.element = &element, .edge = edge, .route = route, .floor = pass_.tasks.depth()};
  if (containers_.open_block(elements, {address, address, count})) pass_.tasks.push(std::move(elements));
}

void PointerWalker::visit(const Value& value, const shape::Erased& erased) {
  core::Recorder& recorder = pass_.recorder;
  recorder.add_bytes(wire::kPointer);
  const Address manager = abi::load_word(value.at + erased.manager_offset);
  if (manager == 0) return;
  const Plan*& held = managers_[{manager, erased.manager_name}];
  if (held == nullptr) held = &pass_.inspection.planner->for_manager(manager, erased.manager_name);
  // Only a manager that the debug info vouches for is called.
  if (const auto* refused = held->as<shape::Refused>()) {
    if (refused->problem.code == Code::dangling_pointer) pass_.tasks.abandon(value.floor);
    return recorder.report(refused->problem);
  }

  pass_.manifest.need_module_at(manager);
  if (erased.invoker_offset != 0) {
    recorder.add_bytes(wire::kPointer);
    if (!pass_.manifest.need_module_at(abi::load_word(value.at + erased.invoker_offset))) {
      return pass_.dead.report(value, "not a live object");
    }
  }
  if (value.whole_row) recorder.set_type(held->type);
  const Address target = erased.target(manager, value.at);
  if (value.at <= target && target < value.at + value.plan->size) {
    return pass_.tasks.push(value.part(*held, target, false));
  }
  check_allocation(*held, ReachedBy::owner);
  const std::uint64_t dead = pass_.dead.count();
  follow_exact(*held, target, owned_by(value), false);
  if (pass_.dead.count() != dead) pass_.tasks.abandon(value.floor);
}

}  // namespace shipscan::native
