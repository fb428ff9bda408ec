// The part of Walker that follows shared and weak pointers. What ships is whatever the control block owns; the
// pointer itself may lead to a base of that, to a member, or somewhere else altogether.
#include "native/plan/wire.hpp"
#include "native/walk/problems.hpp"
#include "native/walk/walker.hpp"

namespace shipscan::native {

void Walker::visit(const Value& value, const shape::Shared& shared) {
  recorder_.add_bytes(wire::kOwnerNumber);
  const Address pointer = abi::load_word(value.at);
  const Address block = abi::load_word(value.at + shared.block_offset) & ~Address{1};  // An atomic one's lock bit.
  if (pointer == 0 && block == 0) return;
  const ControlBlock* kind = block != 0 ? control_block_at(block) : nullptr;
  if (block != 0 && kind == nullptr) return report_dead(value, "not a live shared pointer");
  if (shared.weak && (block == 0 || abi::use_count(block) == 0)) return;

  const Plan& target = shared.target->get();
  const bool unknown_type = target.as<shape::Refused>() != nullptr && target.size == 0;
  const bool may_be_handle = pointer != 0 && (!unknown_type || block == 0 || shared.array);
  const Lead lead = may_be_handle ? lead_of(target, pointer, false) : Lead::on;
  if (lead == Lead::reported) return;
  if (pointer != 0 && lead == Lead::on && shared.array && !value.extent) {
    return recorder_.report(problems::unknown_extent(recorder_, target));
  }

  bool accounted = pointer == 0 || lead == Lead::to_constant;
  if (block != 0 && claims_.claim({block, block + abi::kControlBlockHeader}, false, false).repeated) {
    const auto owner = shared_owners_.find(block);
    if (owner != shared_owners_.end() && !shared.weak) recorder_.share(owner->second.row);
    if (owner != shared_owners_.end() && owner->second.object == pointer && pointer != 0) return;
    accounted = accounted || value.extent || (owner != shared_owners_.end() && owner->second.pointer == pointer);
  } else if (block != 0) {
    const auto owned = accounted || value.extent ? std::nullopt : owned_in_plain_sight(target, pointer, block, *kind);
    const Address in_place = owned && kind->kind == ControlBlock::Kind::in_place ? owned->at : 0;
    if (!abi::has_one_holder(block)) shared_owners_.emplace(block, SharedOwner{recorder_.row(), pointer, in_place});
    if (owned) follow_shared(value, target, *owned, block, *kind);
    if (owned && pointer == in_place) return;
    accounted = owned || visit_control_block(value, block, pointer) || accounted;
  }

  recorder_.add_bytes(wire::kPointer);
  if (accounted) return;
  if (value.extent) return follow_array(target, pointer, *value.extent, ReachedBy::pointer_to_array);
  if (!unknown_type) return visit_unowned(value, target, pointer);
  manifest_.has_inner_pointers = true;
  if (ledger_.is_outside(pointer, target, claims_)) recorder_.report(problems::opaque(recorder_, target));
}

void Walker::add_block(const SharedBlock& block) {
  manifest_.blocks.push_back(block);
  const bool is_new = shipped_kinds_.emplace(abi::load_word(block.at), block.plan, block.form).second;
  recorder_.add_bytes(wire::kBlockKind + (is_new ? wire::kNewKind : 0));
  need_module_at(abi::load_word(block.at));
}

void Walker::follow_shared(const Value& holder, const Plan& target, const Value& object, Address block,
                           const ControlBlock& kind) {
  const bool in_place = kind.kind == ControlBlock::Kind::in_place;
  const ReachedBy reach = in_place ? ReachedBy::owner : ReachedBy::deleter;
  if (in_place) {
    add_block({block, object.plan, SharedBlock::Form::in_place});
  } else {
    add_block({block, nullptr, SharedBlock::Form::pointer});
    recorder_.add_bytes(wire::kPointer);
    check_allocation(*object.plan, reach);
  }
  if (target.polymorphic) return follow_dynamic(object, reach, holder.whole_row);
  follow_exact(target, object.at, reach, holder.whole_row);
}

const ControlBlock* Walker::control_block_at(Address block) {
  if (block % abi::kWord != 0 || !memory_.readable(block, abi::kControlBlockHeader)) return nullptr;
  const Address vtable = abi::load_word(block);
  const auto [entry, added] = block_kinds_.try_emplace(vtable);
  if (added && memory_.readable(vtable - abi::kWord, abi::kWord)) {
    const ControlBlock& kind = inspection_.planner->control_block(vtable);
    if (kind.kind != ControlBlock::Kind::invalid) entry->second = &kind;
  }
  return entry->second;
}

// The usual case needs no description of the control block, which a library without debug info may have made: the
// block's name says that it owns a T, the pointer leads to a T, and that lies where the block keeps its own.
std::optional<Walker::Value> Walker::owned_in_plain_sight(const Plan& target, Address pointer, Address block,
                                                          const ControlBlock& kind) {
  const std::optional<Value> object = target.polymorphic ? dynamic_value(pointer) : Value{&target, pointer};
  if (!object) return std::nullopt;
  // An object of an unknown class is a finding, whatever owns it.
  if (target.polymorphic && object->plan->as<shape::Refused>() != nullptr) return object;

  const Address payload = block + abi::kControlBlockHeader;
  bool agrees = false;
  if (kind.kind == ControlBlock::Kind::in_place) {
    agrees = object->plan->identity == kind.owned && object->at == abi::align_up(payload, object->plan->alignment);
  } else if (kind.kind == ControlBlock::Kind::pointer && memory_.readable(payload, abi::kWord)) {
    const Address kept = abi::load_word(payload);
    agrees = (object->plan->identity == kind.owned && kept == object->at) ||
             (target.identity == kind.owned && kept == pointer);
  }
  return agrees ? object : std::nullopt;
}

// Returns whether that has dealt with `pointer` too.
bool Walker::visit_control_block(const Value& holder, Address block, Address pointer) {
  const std::optional<Value> described = dynamic_value(block);
  if (!described || !memory_.readable(block, described->plan->size)) {
    report_dead(holder, "not a live shared pointer");
    return true;
  }
  const Plan& plan = *described->plan;
  if (const auto* refused = plan.as<shape::Refused>()) {
    recorder_.report(refused->problem);
    return true;
  }
  const abi::Range payload{block + abi::kControlBlockHeader, block + plan.size};
  add_block({block, &plan, SharedBlock::Form::described});
  if (const auto overlap = claim(payload, &plan, ReachedBy::owner, true)) {
    schedule({.plan = &plan, .at = block, .overlap = *overlap, .extent = holder.extent, .whole_row = holder.whole_row});
  }
  // A block that keeps a pointer keeps it last.
  const bool keeps_pointer = block_kinds_.at(abi::load_word(block))->kind != ControlBlock::Kind::in_place;
  return keeps_pointer && abi::load_word(payload.end - abi::kWord) == pointer;
}

}  // namespace shipscan::native
