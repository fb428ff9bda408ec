// The part of Walker that goes through arrays, containers and views.
#include <algorithm>

#include "native/plan/wire.hpp"
#include "native/walk/elements.hpp"
#include "native/walk/plain_bytes.hpp"
#include "native/walk/problems.hpp"
#include "native/walk/walker.hpp"

namespace shipscan::native {

using abi::Storage;
using Kind = shape::Container::Kind;

void Walker::visit(const Value& value, const shape::Array& array) {
  recorder_.add_items(array.count);
  tasks_.emplace_back(Elements{.element = array.element,
                               .edge = array.edge,
                               .at = value.at,
                               .left = array.count,
                               .overlap = value.overlap,
                               .floor = value.floor});
}

void Walker::visit(const Value& value, const shape::Container& container) {
  const abi::ContainerLayout& layout = container.layout;
  recorder_.add_bytes(wire::kLength + (container.kind == Kind::view ? wire::kPointer : 0) +
                      (layout.storage == Storage::hash ? wire::kHashTable : 0));
  if (abi::BlockCursor::is_empty(layout, value.at)) {
    const Address spare = layout.storage == Storage::vector ? abi::load_word(value.at + layout.first) : 0;
    if (spare != 0) ledger_.note_end(spare, nullptr);
    // An empty view may still mark a position.
    const Address position = container.kind == Kind::view ? abi::load_word(value.at + layout.first) : 0;
    if (position != 0 && !need_module_at(position)) manifest_.has_inner_pointers = true;
    return;
  }
  if (container.kind == Kind::string) return visit_string(value, container);

  const Plan& element = container.element->get();
  if (container.kind == Kind::view) {
    holder_may_free_ = value.holder != nullptr && value.holder->written_destructor;
    const auto block = abi::BlockCursor(layout, value.at, element.size, element.alignment).next(memory_);
    const dwarf::Program& program = inspection_.planner->program();
    if (block && program.is_constant(block->begin) &&
        program.is_constant(block->begin + (block->count * element.size) - 1)) {
      need_module_at(block->begin);
      return;
    }
  }
  if (container.keys && container.keys->fate() == KeyOrder::Fate::lost &&
      (layout.storage == Storage::hash || abi::associative_size(layout, value.at) > 1)) {
    recorder_.report(problems::unrepeatable_order(container.keys->functor()));
  }
  if (const auto* refused = element.as<shape::Refused>(); refused != nullptr && element.size == 0) {
    return recorder_.report(refused->problem);
  }
  // A handle that is only declared.
  if (element.size == 0) return visit(Value{.plan = &element, .at = value.at, .floor = value.floor});
  if (layout.storage == Storage::bits) recorder_.set_detail("packed into bits");
  if (!abi::can_allocate(layout.allocator)) recorder_.report(problems::no_eigen_allocator());
  tasks_.emplace_back(Elements{.element = &element,
                               .edge = container.edge,
                               .container = &container,
                               .cursor = inspection_.cursor(layout, value.at, element),
                               .few = has_few_keys(container, value.at),
                               .floor = top(),
                               .owner_floor = value.floor});
}

// For integers that were first reached under a name that said nothing of descriptors.
void Walker::check_descriptors_again(const Value& value) {
  const auto* container = value.plan->as<shape::Container>();
  if (value.plan->as<shape::Descriptor>() != nullptr) return check_descriptor(*value.plan, value.at);
  if (container == nullptr) return;
  const Plan& element = container->element->get();
  if (element.as<shape::Descriptor>() == nullptr || abi::BlockCursor::is_empty(container->layout, value.at)) return;
  abi::BlockCursor cursor(container->layout, value.at, element.size, element.alignment);
  for (std::uint64_t position = 0; const auto block = cursor.next(memory_);) {
    if (!memory_.readable(block->elements, block->count * element.size)) return;
    for (std::uint64_t i = 0; i < block->count; ++i) {
      recorder_.enter_element(*container->edge, element.type, {position++});
      check_descriptor(element, block->elements + (i * element.size));
      recorder_.leave();
    }
  }
}

void Walker::visit_string(const Value& value, const shape::Container& string) {
  const std::size_t unit = string.element->get().size;
  const auto block = abi::BlockCursor(string.layout, value.at, unit, unit).next(memory_);
  if (!block) return report_dead(value, "not a live container");
  const abi::Range text{block->begin, block->begin + (block->count * unit)};
  if (value.at <= text.begin && text.end <= value.at + value.plan->size) {
    return recorder_.add_bytes(uncounted(value.overlap, text));
  }
  // The terminator is not shipped, but a pointer to it is a pointer into the string.
  if (!memory_.present(text.begin, text.size() + unit)) return report_unreadable(value, text.begin);
  if (const auto overlap = claim({text.begin, text.end + unit}, nullptr, ReachedBy::owner)) {
    recorder_.add_bytes(uncounted(*overlap, text));
  }
}

bool Walker::open_block(Elements& elements, const abi::Block& block, ReachedBy reach) {
  const Plan& element = *elements.element;
  const abi::Range values{block.elements, block.elements + (block.count * element.size)};
  const abi::Range whole{block.begin, values.end};
  if (block.count == 0) {
    if (reach != ReachedBy::owner) claim(values, &element, reach);
    return true;
  }
  if (!(element.plain ? memory_.present(whole.begin, whole.size()) : memory_.readable(whole.begin, whole.size()))) {
    report_unreadable(whole.begin);
    return false;
  }
  if (!element.plain && values.begin % std::min(element.alignment, abi::kWord) != 0) {
    report_dangling("misaligned");
    return false;
  }
  recorder_.add_items(block.count);
  const bool is_node = block.begin != block.elements;
  const std::uint64_t second_owners = second_owners_;
  const auto overlap = claim(whole, &element, reach, is_node);
  if (element.plain && reach == ReachedBy::owner && !is_node) ledger_.note_byte_array(values);
  if (!overlap) return second_owners_ == second_owners;  // The rest of a stale container is no better.

  if (!element.plain) {
    elements.at = values.begin;
    elements.left = block.count;
    elements.overlap = *overlap;
  } else if (*overlap != nullptr) {
    recorder_.add_bytes(uncounted(*overlap, values));
  } else {
    if (is_node && element.raw_storage) ledger_.note_byte_array(values);
    record_plain_elements(recorder_, *elements.edge, element, block.count);
  }
  return true;
}

void Walker::step(Elements& elements) {
  const shape::Container* container = elements.container;
  if (elements.overlap != nullptr && elements.left > 1 && elements.element->size > 0 && !elements.element->hinted) {
    // Many overlapping views must not each step through what the others have walked.
    const std::uint64_t walked = bytes_from(elements.overlap->walked, elements.at) / elements.element->size;
    const std::uint64_t skipped = std::min(walked, elements.left);
    elements.at += skipped * elements.element->size;
    elements.position += skipped;
    elements.left -= skipped;
  }
  sweep_block(elements);
  if (elements.left > 0) {
    const bool is_map = container != nullptr && container->kind == Kind::map;
    const Plan& element = *elements.element;
    recorder_.enter_element(*elements.edge, is_map ? mapped_type(element) : element.type,
                            is_map ? map_element(element, elements.at, elements.position, elements.few, memory_)
                                   : core::Element{elements.position});
    const Value value{.plan = &element, .at = elements.at, .overlap = elements.overlap, .floor = elements.floor};
    elements.at += element.size;
    --elements.left;
    ++elements.position;
    tasks_.emplace_back(Leave{});
    return visit(value);
  }
  if (!elements.cursor) return tasks_.pop_back();

  std::optional<abi::Block> block = elements.cursor->next(memory_);
  sweep_nodes(elements, block);
  if (elements.left > 0) return;
  const std::uint64_t dangling = dangling_;
  if (open_next_block(elements, block)) return;
  if (dangling_ != dangling && container->kind != Kind::view) abandon(elements.owner_floor);
  tasks_.pop_back();
}

bool Walker::open_next_block(Elements& elements, const std::optional<abi::Block>& block) {
  const shape::Container* container = elements.container;
  if (const auto damage = elements.cursor->damage()) {
    if (memory_.readable(*damage, 1)) {
      report_dangling("not a live container");
    } else {
      report_unreadable(*damage);
    }
  }
  if (!block || !open_block(elements, *block, container->kind == Kind::view ? ReachedBy::view : ReachedBy::owner))
    return false;
  if (container->layout.storage == Storage::hash) recorder_.add_bytes(wire::kHashNode);
  if (container->layout.storage == Storage::vector || container->layout.storage == Storage::matrix ||
      container->kind == Kind::view) {
    ledger_.note_end(block->elements + (block->count * elements.element->size), elements.element);
  }
  return true;
}

}  // namespace shipscan::native
