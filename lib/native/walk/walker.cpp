#include "native/walk/walker.hpp"

#include <algorithm>
#include <utility>

#include "host/descriptors.hpp"
#include "native/abi/itanium.hpp"
#include "native/plan/wire.hpp"
#include "native/walk/plain_bytes.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {

void Walker::walk(const Plan& root, Address at) {
  recorder_.add_bytes(wire::kHeader);
  if (const auto* refused = root.as<shape::Refused>()) return recorder_.report(refused->problem);
  need(root.origin.module);
  follow(root, at, ReachedBy::root, true);
  while (!tasks_.empty()) std::visit([this](auto& task) { step(task); }, tasks_.back());
}

// An owner that leads to no object is not alive, and so neither is the whole that holds it. The rest of that is
// garbage, whose words could lead anywhere, even into memory that this walk allocates and frees. Its tasks are left
// with nothing to do but end.
void Walker::abandon(Floor floor) {
  for (std::size_t depth = floor; depth < tasks_.size(); ++depth) {
    if (auto* fields = std::get_if<Fields>(&tasks_[depth])) {
      const auto& record = *fields->record.plan->as<shape::Record>();
      fields->next = record.steps.size() + record.virtual_bases.size();
    } else if (auto* elements = std::get_if<Elements>(&tasks_[depth])) {
      elements->left = 0;
      elements->cursor.reset();
    }
  }
}

void Walker::report_dangling(const char* detail) {
  ++dangling_;
  recorder_.report(problems::dangling(detail));
}

void Walker::report_dead(const Value& owner, const char* detail) {
  report_dangling(detail);
  abandon(owner.floor);
}

void Walker::step(Leave& /*leave*/) {
  recorder_.leave();
  tasks_.pop_back();
}

void Walker::step(Value& value) {
  const Value taken = value;
  tasks_.pop_back();
  visit(taken);
}

void Walker::step(Chain& chain) {
  if (chain.links.empty()) {
    chains_.pop_back();
    tasks_.pop_back();
    return;
  }
  Value link = chain.links.back();
  link.floor = top();
  chain.links.pop_back();
  visit(link);
}

void Walker::step(Fields& fields) {
  const Value& whole = fields.record;
  const auto& record = *whole.plan->as<shape::Record>();
  const std::size_t index = fields.next++;
  if (index < record.steps.size()) {
    const Field& field = record.steps[index];
    Value part{field.plan, whole.at + field.offset, whole.overlap, whole.plan, whole.at};
    part.is_base = field.is_base;
    part.floor = whole.floor;
    if (field.edge == nullptr) {
      part.extent = whole.extent;
      part.whole_row = whole.whole_row && record.steps.size() + record.plain_fields.size() == 1;
    }
    if (field.extent != nullptr) part.extent = (*field.extent)(abi::pointer_to<void>(whole.at));
    enter(field.edge, part);
  } else if (!whole.is_base && index < record.steps.size() + record.virtual_bases.size()) {
    visit_virtual_base(whole, record.virtual_bases[index - record.steps.size()]);
  } else {
    tasks_.pop_back();
  }
}

void Walker::step(Parts& parts) {
  if (parts.next == parts.parts.size()) return tasks_.pop_back();
  const AdaptedPart& part = parts.parts[parts.next++];
  if (part.element) {
    recorder_.enter_element(*part.edge, part.plan->type, *part.element);
  } else {
    recorder_.enter(*part.edge, part.plan->type);
  }
  tasks_.emplace_back(Leave{});
  recorder_.add_bytes(part.extra_bytes);
  follow_exact(*part.plan, abi::address_of(part.object), ReachedBy::owner, true);
}

void Walker::enter(const core::Edge* edge, const Value& value) {
  if (edge != nullptr) {
    recorder_.enter(*edge, value.plan->type);
    tasks_.emplace_back(Leave{});
  }
  visit(value);
}

void Walker::visit(const Value& value) {
  const Plan& plan = *value.plan;
  if (plan.plain) return charge_plain(plan, value.at, value.overlap);
  if (is_constructed(plan)) constructed_.add({value.at, value.at + plan.data_size});
  if (value.overlap != nullptr && plan.data_size > 0 &&
      bytes_within(value.overlap->walked, {value.at, value.at + plan.data_size}) == plan.data_size) {
    if (const auto owner = owners_.find(value.at); owner != owners_.end()) recorder_.share(owner->second);
    if (plan.hinted) check_descriptors_again(value);
    return;
  }
  if (!plan.declaration.empty()) need_declaration(plan);
  std::visit([&](const auto& shape) { visit(value, shape); }, plan.shape);
}

void Walker::charge_plain(const Plan& plan, Address at, const Overlap* overlap) {
  const abi::Range range{at, at + plan.data_size};
  if (plan.raw_storage) ledger_.note_byte_array(range);
  const std::uint64_t bytes = uncounted(overlap, range);
  if (bytes == range.size()) {
    record_plain(recorder_, plan, 1, bytes);
  } else {
    recorder_.add_bytes(bytes);
  }
}

void Walker::visit(const Value& value, const shape::Bytes& /*bytes*/) {
  charge_plain(*value.plan, value.at, value.overlap);
}

void Walker::visit(const Value& value, const shape::Record& record) {
  for (const Field& field : record.plain_fields) {
    if (field.edge != nullptr) recorder_.enter(*field.edge, field.plan->type);
    charge_plain(*field.plan, value.at + field.offset, value.overlap);
    if (field.edge != nullptr) recorder_.leave();
  }
  recorder_.add_bytes(unnamed_bytes(record));
  tasks_.emplace_back(Fields{value});
}

void Walker::visit_virtual_base(const Value& record, const shape::Record::VirtualBase& base) {
  std::optional<Address> at = record.at;
  for (const shape::Record::Hop& hop : base.route) {
    if (at) at = abi::virtual_base(*at + hop.offset, hop.slot, memory_);
  }
  if (!at || *at < record.at || *at > record.at + record.plan->size) {
    return report_dead(record, "not a live object");
  }
  recorder_.add_bytes(wire::kOffset);
  visit({.plan = base.plan,
         .at = *at,
         .overlap = record.overlap,
         .is_base = true,
         .whole_row = false,
         .floor = record.floor});
}

void Walker::visit(const Value& value, const shape::Choice& choice) {
  recorder_.add_bytes(choice.index_width);
  const std::uint64_t index = abi::load_unsigned(value.at + choice.index_offset, choice.index_width);
  if (index >= choice.alternatives.size() || choice.alternatives[index].plan == nullptr) return;
  const Field& held = choice.alternatives[index];
  const bool is_variant = choice.alternatives.front().plan != nullptr;
  if (is_variant && value.whole_row) recorder_.set_type(held.plan->type);
  tasks_.emplace_back(Value{.plan = held.plan,
                            .at = value.at + held.offset,
                            .overlap = value.overlap,
                            .whole_row = value.whole_row && !is_variant,
                            .floor = value.floor});
}

void Walker::visit(const Value& value, const shape::Code& code) {
  using CodeKind = shape::Code::Kind;
  recorder_.add_bytes(wire::kPointer + (code.kind == CodeKind::method ? abi::kWord : 0));
  const Address address = code.kind == CodeKind::method ? abi::method_address(value.at) : abi::load_word(value.at);
  if (code.kind == CodeKind::vtable) {
    if (!need_module_at(address)) report_dead(value, "not a live object");
    return;
  }
  if (address == 0 || (inspection_.planner->program().is_code(address) && need_module_at(address))) return;
  recorder_.report(memory_.readable(address, 1) ? problems::generated_code() : problems::dangling("not mapped"));
}

void Walker::visit(const Value& value, const shape::Descriptor& /*descriptor*/) {
  charge_plain(*value.plan, value.at, value.overlap);
  check_descriptor(*value.plan, value.at);
}

void Walker::check_descriptor(const Plan& plan, Address at) {
  const std::int64_t number = abi::load_signed(at, plan.size);
  const auto open = number >= plan.as<shape::Descriptor>()->lowest ? host::open_descriptor(number) : std::nullopt;
  if (open && descriptors_.insert(at).second) recorder_.report(problems::descriptor(*open));
}

void Walker::visit(const Value& value, const shape::Handle& handle) {
  const bool live = !handle.is_live || handle.is_live(abi::pointer_to<void>(value.at));
  if (live) recorder_.report(handle.problem);
  if (live || handle.closed == nullptr)
    return recorder_.add_bytes(uncounted(value.overlap, {value.at, value.at + value.plan->size}));
  Value closed = value;
  closed.plan = handle.closed;
  visit(closed);
}

void Walker::visit(const Value& value, const shape::Text& text) {
  if (value.is_base && value.plan->polymorphic) return recorder_.report(problems::constructed_base("a stream"));
  const abi::Range range = text.text(abi::pointer_to<void>(value.at));
  if (range.end < range.begin || !memory_.present(range.begin, range.size())) {
    return report_unreadable(value, range.begin);
  }
  recorder_.add_bytes(wire::kLength + range.size() + text.settings_size);
}

void Walker::visit(const Value& value, const shape::Coded& coded) {
  if (value.is_base) return recorder_.report(problems::constructed_base("a class with a codec"));
  std::shared_ptr<const void>& stand_in = inspection_.stand_ins[{value.at, coded.codec}];
  try {
    if (!stand_in) stand_in = coded.codec->save(abi::pointer_to<void>(value.at));
  } catch (const std::exception& error) {
    return recorder_.report(problems::threw(error.what()));
  }
  follow_exact(coded.stand_in->get(), abi::address_of(stand_in.get()), ReachedBy::owner, false);
}

void Walker::visit(const Value& value, const shape::Union& /*choice*/) {
  // All zero, whichever member is in use holds no address.
  recorder_.add_bytes(value.plan->size);
  if (!abi::all_zero(value.at, value.plan->size)) recorder_.report(problems::unknown_union_member(recorder_));
}

void Walker::visit(const Value& value, const shape::Adapted& adapted) {
  std::unique_ptr<Adapter>& adapter = inspection_.adapters[adapted.rule];
  if (!adapter) adapter = adapted.rule->make();
  const AdaptedValue subject{adapted.type_index, abi::pointer_to<void>(value.at),
                             abi::pointer_to<void>(value.holder_at), value.plan, adapted.arguments};
  const auto claim = [this](abi::Range range, ReachedBy reach) { return claim_bytes(range, reach); };
  tasks_.emplace_back(Parts{adapter->visit(subject, {&recorder_, &memory_, &inspection_.receiver, claim})});
}

void Walker::visit(const Value& /*value*/, const shape::Refused& refused) { recorder_.report(refused.problem); }

}  // namespace shipscan::native
