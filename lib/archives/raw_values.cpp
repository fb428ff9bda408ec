#include "archives/raw_values.hpp"

#include "host/descriptors.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::archives {
namespace {

namespace shape = native::shape;

void check_address(const Object& pointer, core::Recorder& recorder) {
  const abi::Address address = abi::load_word(pointer.at);
  const std::optional<Target> target = target_of(pointer);
  const auto* handle = target ? target->first.plan->as<shape::Handle>() : nullptr;
  if (address <= (handle != nullptr ? handle->last_constant : 0)) return;
  if (handle != nullptr) return recorder.report(handle->problem);
  recorder.report({Code::raw_pointer, "an address is written as a number, and means nothing to the reader",
                   "write what it points at, or leave it out"});
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): as deep as types are nested by value
void check_raw(const Object& object, core::Recorder& recorder) {
  const native::Plan& plan = *object.plan;
  if (plan.plain) return;
  if (const auto* descriptor = plan.as<shape::Descriptor>()) {
    const std::int64_t number = abi::load_signed(object.at, plan.size);
    const auto open = number >= descriptor->lowest ? host::open_descriptor(number) : std::nullopt;
    if (open) recorder.report(native::problems::descriptor(*open));
  } else if (const auto* handle = plan.as<shape::Handle>()) {
    if (!handle->is_live || handle->is_live(abi::pointer_to<void>(object.at))) recorder.report(handle->problem);
  } else if (const auto* array = plan.as<shape::Array>()) {
    for (std::uint64_t i = 0; i < array->count; ++i) {
      recorder.enter_element(*array->edge, array->element->type, {i});
      check_raw({array->element, object.at + (i * array->element->size)}, recorder);
      recorder.leave();
    }
  } else if (plan.as<shape::Record>() != nullptr || plan.as<shape::Choice>() != nullptr) {
    for (const Member& member : members_of(object)) {
      if (member.object.plan->plain) continue;
      if (member.edge != nullptr) recorder.enter(*member.edge, member.object.plan->type);
      check_raw(member.object, recorder);
      if (member.edge != nullptr) recorder.leave();
    }
  } else if (plan.as<shape::Pointer>() != nullptr || plan.as<shape::Shared>() != nullptr ||
             plan.as<shape::Code>() != nullptr || plan.as<shape::Container>() != nullptr) {
    check_address(object, recorder);
  }
}

}  // namespace shipscan::archives
