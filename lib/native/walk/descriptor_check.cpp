#include "native/walk/descriptor_check.hpp"

#include "host/descriptors.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {

void DescriptorCheck::check(const Plan& plan, abi::Address at) {
  const std::int64_t number = abi::load_signed(at, plan.size);
  const auto open = number >= plan.as<shape::Descriptor>()->lowest ? host::open_descriptor(number) : std::nullopt;
  if (open && reported_.insert(at).second) recorder_.report(problems::descriptor(*open));
}

void DescriptorCheck::check_again(const Plan& plan, abi::Address at) {
  if (!plan.hinted) return;
  if (plan.as<shape::Descriptor>() != nullptr) return check(plan, at);
  const auto* container = plan.as<shape::Container>();
  if (container == nullptr) return;
  const Plan& element = container->element->get();
  if (element.as<shape::Descriptor>() == nullptr || abi::BlockCursor::is_empty(container->layout, at)) return;
  abi::BlockCursor cursor(container->layout, at, element.size, element.alignment);
  for (std::uint64_t position = 0; const auto block = cursor.next(memory_);) {
    if (!memory_.readable(block->elements, block->count * element.size)) return;
    for (std::uint64_t i = 0; i < block->count; ++i) {
      recorder_.enter_element(*container->edge, element.type, {position++});
      check(element, block->elements + (i * element.size));
      recorder_.leave();
    }
  }
}

}  // namespace shipscan::native
