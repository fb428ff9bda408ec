#include "native/walk/walker.hpp"

#include <exception>
#include <utility>

#include "native/abi/itanium.hpp"
#include "native/plan/wire.hpp"
#include "native/walk/plain_bytes.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {

using abi::Address;

Manifest Walker::walk(const Plan& root, Address at) {
  pass_.recorder.add_bytes(wire::kHeader);
  if (const auto* refused = root.as<shape::Refused>()) {
    pass_.recorder.report(refused->problem);
  } else {
    pass_.manifest.need(root.origin.module);
    pointers_.follow(root, at, {ReachedBy::root}, true);
  }
  while (!pass_.tasks.empty()) std::visit([this](auto& task) { step(task); }, pass_.tasks.top());
  return pass_.manifest.finish();
}

void Walker::step(task::Leave& /*leave*/) {
  pass_.recorder.leave();
  pass_.tasks.pop();
}

void Walker::step(task::EndGuess& /*end*/) {
  pass_.tasks.end_guess();
  pass_.tasks.pop();
}

void Walker::step(Value& value) {
  const Value taken = value;
  pass_.tasks.pop();
  pass_.tasks.begin(taken);
  visit(taken);
}

void Walker::step(task::Chain& chain) {
  const std::optional<Value> link = pass_.tasks.next_link(chain);
  if (!link) return;
  pass_.tasks.begin(*link);
  visit(*link);
}

void Walker::step(task::Elements& elements) {
  if (const std::optional<Value> element = containers_.step(elements)) visit(*element);
}

void Walker::step(task::Fields& fields) {
  const Value& whole = fields.record;
  const auto& record = *whole.plan->as<shape::Record>();
  const std::size_t index = fields.next++;
  if (index >= record.steps.size()) {
    if (whole.is_base || index >= record.steps.size() + record.virtual_bases.size()) return pass_.tasks.pop();
    return visit_virtual_base(whole, record.virtual_bases[index - record.steps.size()]);
  }
  const Field& field = record.steps[index];
  Value part = whole.part(*field.plan, whole.at + field.offset, true);
  part.holder = whole.plan;
  part.holder_at = whole.at;
  part.is_base = field.is_base;
  if (field.edge == nullptr) {
    part.extent = whole.extent;
    part.whole_row = whole.whole_row && record.steps.size() + record.plain_fields.size() == 1;
  }
  if (field.extent != nullptr) part.extent = (*field.extent)(abi::pointer_to<void>(whole.at));
  if (field.edge != nullptr) {
    pass_.recorder.enter(*field.edge, field.plan->type);
    pass_.tasks.push(task::Leave{});
  }
  visit(part);
}

void Walker::step(task::Parts& parts) {
  if (parts.next == parts.parts.size()) return pass_.tasks.pop();
  const AdaptedPart& part = parts.parts[parts.next++];
  if (part.element) {
    pass_.recorder.enter_element(*part.edge, part.plan->type, *part.element);
  } else {
    pass_.recorder.enter(*part.edge, part.plan->type);
  }
  pass_.tasks.push(task::Leave{});
  pass_.recorder.add_bytes(part.extra_bytes);
  pointers_.follow_exact(*part.plan, abi::address_of(part.object), {ReachedBy::owner}, true);
}

void Walker::visit(const Value& value) {
  const Plan& plan = *value.plan;
  if (plan.plain) {
    charge_plain(plan, value.at, value.overlap);
    return pass_.addresses.scan(plan, value.at, value.in_element);
  }
  const abi::Range range{value.at, value.at + plan.data_size};
  if (is_constructed(plan)) pass_.manifest.add_constructed(range);
  if (value.overlap != nullptr && range.size() > 0 && bytes_within(value.overlap->walked, range) == range.size()) {
    pass_.manifest.share(value.at);
    return pass_.descriptors.check_again(plan, value.at);
  }
  if (!plan.declaration.empty()) pass_.manifest.need_declaration(plan);
  std::visit([&](const auto& shape) { visit(value, shape); }, plan.shape);
}

void Walker::charge_plain(const Plan& plan, Address at, const Overlap* overlap) {
  const abi::Range range{at, at + plan.data_size};
  if (plan.raw_storage) pass_.ledger.note_byte_array(range);
  const std::uint64_t bytes = uncounted(overlap, range);
  if (bytes == range.size()) {
    record_plain(pass_.recorder, plan, 1, bytes);
  } else {
    pass_.recorder.add_bytes(bytes);
  }
}

void Walker::visit(const Value& value, const shape::Bytes& /*bytes*/) {
  charge_plain(*value.plan, value.at, value.overlap);
}

void Walker::visit(const Value& value, const shape::Record& record) {
  for (const Field& field : record.plain_fields) {
    if (field.edge != nullptr) pass_.recorder.enter(*field.edge, field.plan->type);
    charge_plain(*field.plan, value.at + field.offset, value.overlap);
    if (field.edge != nullptr) pass_.recorder.leave();
  }
  pass_.recorder.add_bytes(unnamed_bytes(record));
  pass_.addresses.scan(*value.plan, value.at, value.in_element);
  pass_.tasks.push(task::Fields{value});
}

void Walker::visit_virtual_base(const Value& record, const shape::Record::VirtualBase& base) {
  std::optional<Address> at = record.at;
  for (const shape::Record::Hop& hop : base.route) {
    if (at) at = abi::virtual_base(*at + hop.offset, hop.slot, pass_.memory);
  }
  if (!at || *at < record.at || *at > record.at + record.plan->size) {
    return pass_.dead.report(record, "not a live object");
  }
  pass_.recorder.add_bytes(wire::kOffset);
  Value part = record.part(*base.plan, *at, false);
  part.is_base = true;
  visit(part);
}

void Walker::visit(const Value& value, const shape::Choice& choice) {
  pass_.recorder.add_bytes(choice.index_width);
  const std::uint64_t index = abi::load_unsigned(value.at + choice.index_offset, choice.index_width);
  if (index >= choice.alternatives.size() || choice.alternatives[index].plan == nullptr) return;
  const Field& held = choice.alternatives[index];
  const bool is_variant = choice.alternatives.front().plan != nullptr;
  if (is_variant && value.whole_row) pass_.recorder.set_type(held.plan->type);
  pass_.tasks.push(value.part(*held.plan, value.at + held.offset, value.whole_row && !is_variant));
}

void Walker::visit(const Value& value, const shape::Code& code) {
  using CodeKind = shape::Code::Kind;
  pass_.recorder.add_bytes(wire::kPointer + (code.kind == CodeKind::method ? abi::kWord : 0));
  const Address address = code.kind == CodeKind::method ? abi::method_address(value.at) : abi::load_word(value.at);
  if (code.kind == CodeKind::vtable) {
    if (!pass_.manifest.need_module_at(address)) pass_.dead.report(value, "not a live object");
    return;
  }
  if (address == 0 || (pass_.program.is_code(address) && pass_.manifest.need_module_at(address))) return;
  const bool mapped = pass_.memory.readable(address, 1);
  pass_.recorder.report(mapped ? problems::generated_code() : problems::dangling("not mapped"));
}

void Walker::visit(const Value& value, const shape::Descriptor& /*descriptor*/) {
  charge_plain(*value.plan, value.at, value.overlap);
  pass_.descriptors.check(*value.plan, value.at);
}

void Walker::visit(const Value& value, const shape::Handle& handle) {
  const bool live = !handle.is_live || handle.is_live(abi::pointer_to<void>(value.at));
  if (live) pass_.recorder.report(handle.problem);
  if (live || handle.closed == nullptr) {
    return pass_.recorder.add_bytes(uncounted(value.overlap, {value.at, value.at + value.plan->size}));
  }
  Value closed = value;
  closed.plan = handle.closed;
  visit(closed);
}

void Walker::visit(const Value& value, const shape::Text& text) {
  if (value.is_base && value.plan->polymorphic) return pass_.recorder.report(problems::constructed_base("a stream"));
  const void* object = abi::pointer_to<void>(value.at);
  const abi::Range range = text.text(object);
  if (range.end < range.begin || !pass_.memory.present(range.begin, range.size())) {
    return pass_.dead.report_unreadable(value, range.begin);
  }
  if (text.has_own_locale(object)) pass_.recorder.report(problems::own_locale());
  pass_.recorder.add_bytes(wire::kLength + range.size() + text.settings_size);
}

// Unlike the walker, a codec or a library follows pointers without probing them.
bool Walker::can_call_code_on(const Value& value) {
  if (pass_.tasks.in_guess()) return false;
  const abi::Range& returned = pass_.inspection.returned_frames;
  if (value.at < returned.begin || value.at >= returned.end) return true;
  pass_.dead.report(value, "a variable of a function that has returned");
  return false;
}

void Walker::visit(const Value& value, const shape::Collection& collection) {
  if (!can_call_code_on(value)) return;
  pass_.recorder.add_bytes(wire::kLength);
  if (!collection.borrows(value.at)) return collections_.visit(value, collection);
  Value members = value;
  members.plan = collection.members;
  if (value.whole_row && !value.is_base) pass_.recorder.set_type(members.plan->type);
  visit(members);
}

void Walker::visit(const Value& value, const shape::Coded& coded) {
  if (value.is_base) return pass_.recorder.report(problems::constructed_base("a class with a codec"));
  if (!can_call_code_on(value)) return;
  if (value.plan->polymorphic && !abi::complete_object(value.at, pass_.memory)) {
    return pass_.dead.report(value, "not a live object");
  }
  std::shared_ptr<const void>& stand_in = pass_.inspection.stand_ins[{value.at, coded.codec}];
  try {
    if (!stand_in) stand_in = coded.codec->save(abi::pointer_to<void>(value.at + coded.base_offset));
  } catch (const std::exception& error) {
    return pass_.recorder.report(problems::threw(error.what()));
  }
  pointers_.follow_exact(coded.stand_in->get(), abi::address_of(stand_in.get()), {ReachedBy::owner}, false);
}

void Walker::visit(const Value& value, const shape::Union& /*choice*/) {
  // All zero, whichever member is in use holds no address.
  pass_.recorder.add_bytes(value.plan->size);
  if (!abi::all_zero(value.at, value.plan->size))
    pass_.recorder.report(problems::unknown_union_member(pass_.recorder, value.holder));
}

void Walker::visit(const Value& value, const shape::Adapted& adapted) {
  std::unique_ptr<Adapter>& adapter = pass_.inspection.adapters[adapted.rule];
  if (!adapter) adapter = adapted.rule->make();
  const AdaptedValue subject{adapted.type_index, abi::pointer_to<void>(value.at),
                             abi::pointer_to<void>(value.holder_at), value.plan, adapted.arguments};
  const auto claim = [this](abi::Range range, ReachedBy by) { return pass_.manifest.claim_bytes(range, by); };
  const AdapterTools tools{&pass_.recorder, &pass_.memory, &pass_.inspection.receiver, claim};
  pass_.tasks.push(task::Parts{adapter->visit(subject, tools)});
}

void Walker::visit(const Value& /*value*/, const shape::Refused& refused) { pass_.recorder.report(refused.problem); }

}  // namespace shipscan::native
