#include "native/walk/shared_walker.hpp"

#include "native/plan/wire.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {

using abi::Address;
using Target = PointerWalker::Target;

void SharedWalker::visit(const Value& value, const shape::Shared& shared) {
  pass_.recorder.add_bytes(wire::kOwnerNumber);
  const Address pointer = abi::load_word(value.at);
  const Address block = abi::load_word(value.at + shared.block_offset) & ~Address{1};  // An atomic one's lock bit.
  if (pointer == 0 && block == 0) return;
  const ControlBlock* kind = block != 0 ? control_block_at(block) : nullptr;
  if (block != 0 && kind == nullptr) return pass_.dead.report(value, "not a live shared pointer");
  if (shared.weak && (block == 0 || abi::use_count(block) == 0)) return;

  const Plan& target = shared.target->get();
  const bool unknown_type = target.as<shape::Refused>() != nullptr && target.size == 0;
  const bool may_be_handle = pointer != 0 && (!unknown_type || block == 0 || shared.array);
  const Target found = may_be_handle ? pointers_.classify(target, pointer, false) : Target::object;
  if (found == Target::reported) return;
  if (pointer != 0 && found == Target::object && shared.array && !value.extent) {
    return pass_.recorder.report(problems::unknown_extent(pass_.recorder, target));
  }

  bool accounted = pointer == 0 || found == Target::constant;
  if (block != 0 && pass_.manifest.claims().claim({block, block + abi::kControlBlockHeader}, false, false).repeated) {
    const auto owner = first_holders_.find(block);
    if (owner != first_holders_.end() && !shared.weak) pass_.recorder.share(owner->second.row);
    if (owner != first_holders_.end() && owner->second.object == pointer && pointer != 0) return;
    accounted = accounted || value.extent || (owner != first_holders_.end() && owner->second.pointer == pointer);
  } else if (block != 0) {
    const auto owned = accounted || value.extent ? std::nullopt : owned_in_plain_sight(target, pointer, block, *kind);
    const Address in_place = owned && kind->kind == ControlBlock::Kind::in_place ? owned->at : 0;
    if (!abi::has_one_holder(block))
      first_holders_.emplace(block, FirstHolder{pass_.recorder.row(), pointer, in_place});
    if (owned) follow_owned(value, target, *owned, block, *kind);
    if (owned && pointer == in_place) return;
    accounted = owned || visit_control_block(value, block, pointer) || accounted;
  }

  pass_.recorder.add_bytes(wire::kPointer);
  if (accounted) return;
  if (value.extent) return pointers_.follow_array(target, pointer, *value.extent, {ReachedBy::pointer_to_array});
  if (!unknown_type) return pointers_.visit_unowned(value, target, pointer);
  pass_.manifest.add_inner_pointer();
  if (pass_.ledger.is_outside(pointer, target, pass_.manifest.claims()))
    pass_.recorder.report(problems::opaque(pass_.recorder, target));
}

void SharedWalker::follow_owned(const Value& holder, const Plan& target, const Value& object, Address block,
                                const ControlBlock& kind) {
  const bool in_place = kind.kind == ControlBlock::Kind::in_place;
  const Route route{in_place ? ReachedBy::owner : ReachedBy::deleter};
  if (in_place) {
    pass_.manifest.add_block({block, object.plan, SharedBlock::Form::in_place});
  } else {
    pass_.manifest.add_block({block, nullptr, SharedBlock::Form::pointer});
    pass_.recorder.add_bytes(wire::kPointer);
    pointers_.check_allocation(*object.plan, route.by);
  }
  if (target.polymorphic) return pointers_.follow_dynamic(object, route, holder.whole_row);
  pointers_.follow_exact(target, object.at, route, holder.whole_row);
}

const ControlBlock* SharedWalker::control_block_at(Address block) {
  if (block % abi::kWord != 0 || !pass_.memory.readable(block, abi::kControlBlockHeader)) return nullptr;
  const Address vtable = abi::load_word(block);
  const auto [entry, added] = kinds_.try_emplace(vtable);
  if (added && pass_.memory.readable(vtable - abi::kWord, abi::kWord)) {
    const ControlBlock& kind = pass_.inspection.planner->control_block(vtable);
    if (kind.kind != ControlBlock::Kind::invalid) entry->second = &kind;
  }
  return entry->second;
}

// The usual case needs no description of the control block, which a library without debug info may have made: the
// block's name says that it owns a T, the pointer leads to a T, and that lies where the block keeps its own.
std::optional<Value> SharedWalker::owned_in_plain_sight(const Plan& target, Address pointer, Address block,
                                                        const ControlBlock& kind) {
  const std::optional<Value> object = target.polymorphic ? pointers_.dynamic_value(pointer) : Value{&target, pointer};
  if (!object) return std::nullopt;
  // An object of an unknown class is a finding, whatever owns it.
  if (target.polymorphic && object->plan->as<shape::Refused>() != nullptr) return object;

  const Address payload = block + abi::kControlBlockHeader;
  bool agrees = false;
  if (kind.kind == ControlBlock::Kind::in_place) {
    agrees = object->plan->identity == kind.owned && object->at == abi::align_up(payload, object->plan->alignment);
  } else if (kind.kind == ControlBlock::Kind::pointer && pass_.memory.readable(payload, abi::kWord)) {
    const Address kept = abi::load_word(payload);
    agrees = (object->plan->identity == kind.owned && kept == object->at) ||
             (target.identity == kind.owned && kept == pointer);
  }
  return agrees ? object : std::nullopt;
}

// Returns whether that has dealt with `pointer` too.
bool SharedWalker::visit_control_block(const Value& holder, Address block, Address pointer) {
  const std::optional<Value> described = pointers_.dynamic_value(block);
  if (!described || !pass_.memory.readable(block, described->plan->size)) {
    pass_.dead.report(holder, "not a live shared pointer");
    return true;
  }
  const Plan& plan = *described->plan;
  if (const auto* refused = plan.as<shape::Refused>()) {
    pass_.recorder.report(refused->problem);
    return true;
  }
  const abi::Range payload{block + abi::kControlBlockHeader, block + plan.size};
  pass_.manifest.add_block({block, &plan, SharedBlock::Form::described});
  if (const auto overlap = pass_.manifest.claim(payload, &plan, {ReachedBy::owner}, true)) {
    pass_.tasks.schedule(
        {.plan = &plan, .at = block, .overlap = *overlap, .extent = holder.extent, .whole_row = holder.whole_row},
        pass_.recorder.edge());
  }
  // A block that keeps a pointer keeps it last.
  const bool keeps_pointer = kinds_.at(abi::load_word(block))->kind != ControlBlock::Kind::in_place;
  return keeps_pointer && abi::load_word(payload.end - abi::kWord) == pointer;
}

}  // namespace shipscan::native
