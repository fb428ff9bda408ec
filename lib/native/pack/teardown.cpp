#include "native/pack/teardown.hpp"

#include <cstring>

#include "native/abi/allocation.hpp"
#include "native/abi/itanium.hpp"
#include "native/abi/libstdcxx_build.hpp"
#include "native/plan/adapter.hpp"
#include "native/walk/collection_contents.hpp"

namespace shipscan::native {

using abi::Address;
using abi::Storage;
using Kind = Step::Kind;

void Teardown::add(const Plan& plan, Address at, std::uint64_t count) {
  if (!plan.plain && count > 0) open_.push_back({&steps_.of(plan), nullptr, at, count, plan.size});
}

// The last to be pushed is the first to go, so members are destroyed in reverse, as the language does it.
bool Teardown::run() {
  while (!open_.empty()) {
    const Values values = open_.back();
    if (--open_.back().count == 0) open_.pop_back();
    if (values.step != nullptr) {
      visit(*values.step, values.at);
      continue;
    }
    for (const Step& step : *values.steps) {
      if (step.kind == Kind::refused) break;  // What follows may have an allocator of its own.
      const Address at = values.at + ((values.count - 1) * values.stride) + step.offset;
      if (step.kind != Kind::bytes) open_.push_back({nullptr, &step, at, 1, 0});
    }
  }
  if (has_thread_) return false;
  for (const auto& [step, at] : objects_) destroy(*step, at);
  for (auto inner = collections_.rbegin(); inner != collections_.rend(); ++inner) {
    inner->first->destroy(abi::storage_at(inner->second));
  }
  for (const Memory& memory : memory_) abi::release_with(memory.allocator, memory.at, memory.alignment);
  return true;
}

void Teardown::visit(const Step& step, Address at) {
  switch (step.kind) {
    case Kind::string:
      if (abi::load_word(at) != abi::local_text(at)) memory_.push_back({abi::load_word(at), 1});
      return;
    case Kind::container:
      return visit_container(step.shape<shape::Container>(), at);
    case Kind::collection:
      return visit_collection(step.shape<shape::Collection>(), at);
    case Kind::array:
      return add(*step.shape<shape::Array>().element, at, step.shape<shape::Array>().count);
    case Kind::choice:
      if (const Field* held = chosen(step.shape<shape::Choice>(), at)) add(*held->plan, at + held->offset, 1);
      return;
    case Kind::unique:
      if (abi::load_word(at) != 0) visit_unique(step.shape<shape::Pointer>().target->get(), abi::load_word(at));
      return;
    case Kind::virtual_bases:
      for (const shape::Record::VirtualBase& base : step.shape<shape::Record>().virtual_bases) {
        open_.push_back({&steps_.of(*base.plan, true), nullptr, virtual_base_of(at, base), 1, 0});
      }
      return;
    case Kind::handle: {
      const auto& handle = step.shape<shape::Handle>();
      const bool thread = handle.problem.code == Code::thread && handle.is_live;
      has_thread_ = has_thread_ || (thread && handle.is_live(abi::pointer_to<void>(at)));
      return;
    }
    case Kind::shared:
    case Kind::erased:
    case Kind::text:
    case Kind::coded:
    case Kind::rebuilt:
    case Kind::adapted:
      objects_.emplace_back(&step, at);
      return;
    case Kind::bytes:
    case Kind::view:
    case Kind::code:
    case Kind::pointer:
    case Kind::declared:
    case Kind::refused:
      return;
  }
}

void Teardown::visit_collection(const shape::Collection& collection, Address at) {
  if (collection.borrows(at)) return add(*collection.members, at, 1);
  const detail::Collection& access = *collection.access;
  collections_.emplace_back(&access, at);
  const Plan& element = collection.element->get();
  const Field whole{&element};
  const Field* rest = access.has_keys() ? key_and_mapped(element, access).mapped : &whole;
  if (rest == nullptr || rest->plan->plain) return;
  access.list(abi::pointer_to<void>(at), [&](const void* first, std::size_t count) {
    add(*rest->plan, abi::address_of(first) + rest->offset, count);
    return true;
  });
}

void Teardown::visit_container(const shape::Container& container, Address at) {
  const abi::ContainerLayout& layout = container.layout;
  const Plan& element = container.element->get();
  const auto release = [&](Address memory, std::size_t alignment) {
    if (memory != 0) memory_.push_back({memory, alignment, layout.allocator});
  };
  if (!abi::BlockCursor::is_empty(layout, at)) {
    for (abi::BlockCursor cursor(layout, at, element.size, element.alignment);
         const auto block = cursor.next(probe_);) {
      add(element, block->elements, block->count);
      if (block->begin != block->elements) release(block->begin, element.alignment);
    }
  }
  if (abi::owns_one_buffer(layout.storage)) {
    release(abi::load_word(at + layout.first), layout.storage == Storage::vector ? element.alignment : 1);
  } else if (layout.storage == Storage::hash) {
    release(abi::bucket_array(layout, at), 1);
  } else if (layout.storage == Storage::deque) {
    std::vector<Address> blocks;
    Address map = 0;
    abi::deque_allocations(layout, at, blocks, map);
    for (const Address block : blocks) release(block, element.alignment);
    release(map, 1);
  }
}

// The task may have put an object of any class there. One that cannot be read, or freed, is left.
void Teardown::visit_unique(const Plan& target, Address address) {
  const Plan* plan = &target;
  if (target.polymorphic) {
    const auto object = abi::complete_object(address, probe_);
    if (!object) return;
    plan = &planner_->for_vtable(object->vtable);
    address = object->at;
  }
  const auto* handle = plan->as<shape::Handle>();
  if (plan->own_allocation || plan->as<shape::Refused>() != nullptr || (handle != nullptr && !handle->is_live)) return;
  add(*plan, address, 1);
  memory_.push_back({address, plan->alignment});
}

void Teardown::destroy(const Step& step, Address at) {
  void* object = abi::storage_at(at);
  if (const auto* shared = step.plan->as<shape::Shared>()) {
    const Address block = abi::load_word(at + shared->block_offset);
    abi::store_word(at, 0);
    abi::store_word(at + shared->block_offset, 0);
    if (block != 0) abi::drop_owner(block, shared->weak);
  } else if (const auto* erased = step.plan->as<shape::Erased>()) {
    if (const Address manager = abi::load_word(at + erased->manager_offset)) erased->destroy(manager, at);
    abi::store_word(at + erased->manager_offset, 0);
  } else if (const auto* text = step.plan->as<shape::Text>()) {
    text->destroy(object);
  } else if (const auto* coded = step.plan->as<shape::Coded>()) {
    coded->codec->value.destroy(abi::storage_at(at + coded->base_offset));
  } else if (const auto* rebuilt = step.plan->as<shape::Rebuilt>()) {
    rebuilt->rebuild->member.destroy(object);
  } else if (const auto* adapted = step.plan->as<shape::Adapted>()) {
    adapted->rule->destroy(adapted->type_index, object);
  }
}

}  // namespace shipscan::native
