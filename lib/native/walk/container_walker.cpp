#include "native/walk/container_walker.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "native/plan/wire.hpp"
#include "native/walk/elements.hpp"
#include "native/walk/plain_bytes.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {

using abi::Address;
using abi::Storage;
using task::Elements;
using Kind = shape::Container::Kind;

void ContainerWalker::visit(const Value& value, const shape::Array& array) {
  pass_.recorder.add_items(array.count);
  pass_.tasks.push(Elements{.element = array.element,
                            .edge = array.edge,
                            .at = value.at,
                            .left = array.count,
                            .overlap = value.overlap,
                            .route = owned_by(value),
                            .floor = value.floor});
}

void ContainerWalker::visit(const Value& value, const shape::Container& container) {
  core::Recorder& recorder = pass_.recorder;
  const abi::ContainerLayout& layout = container.layout;
  const bool is_view = container.kind == Kind::view;
  recorder.add_bytes(wire::kLength + (is_view ? wire::kPointer : 0) +
                     (layout.storage == Storage::hash ? wire::kHashTable : 0));
  if (abi::BlockCursor::is_empty(layout, value.at)) return visit_empty(value, container);
  if (container.kind == Kind::string) return visit_string(value, container);

  const Plan& element = container.element->get();
  if (is_view) {
    const auto block = abi::BlockCursor(layout, value.at, element.size, element.alignment).next(pass_.memory);
    if (block && pass_.program.is_constant(block->begin) &&
        pass_.program.is_constant(block->begin + (block->count * element.size) - 1)) {
      pass_.manifest.need_module_at(block->begin);
      return;
    }
  }
  if (container.keys && container.keys->fate() == KeyOrder::Fate::lost &&
      (layout.storage == Storage::hash || abi::associative_size(layout, value.at) > 1)) {
    recorder.report(problems::unrepeatable_order(container.keys->functor()));
  }
  if (container.ordered_by_address) recorder.report(problems::heap_by_address());
  // A type that is refused, or a handle that is only declared.
  if (element.size == 0) return pass_.tasks.push(Value{.plan = &element, .at = value.at, .floor = value.floor});
  if (layout.storage == Storage::bits) recorder.set_detail("packed into bits");
  if (!abi::can_allocate(layout.allocator)) recorder.report(problems::no_eigen_allocator());
  const bool is_map = container.kind == Kind::map;
  Elements elements{.element = &element,
                    .edge = container.edge,
                    .container = &container,
                    .cursor = pass_.inspection.cursor(layout, value.at, element),
                    .is_map = is_map,
                    .few_keys = has_few_keys(container, value.at),
                    .route = is_view ? Route{ReachedBy::view, 0, value.holder_may_free()} : owned_by(value),
                    .floor = pass_.tasks.depth(),
                    .owner_floor = value.floor};
  if (!sweep_table(elements)) pass_.tasks.push(std::move(elements));
}

void ContainerWalker::visit_empty(const Value& value, const shape::Container& container) {
  const bool is_vector = container.layout.storage == Storage::vector;
  const Address data =
      is_vector || container.kind == Kind::view ? abi::load_word(value.at + container.layout.first) : 0;
  if (data == 0) return;
  if (is_vector) return pass_.ledger.note_end({data, nullptr, 0});
  // An empty view may still mark a position.
  if (!pass_.manifest.need_module_at(data)) pass_.manifest.add_inner_pointer();
}

void ContainerWalker::visit_string(const Value& value, const shape::Container& string) {
  const std::size_t unit = string.element->get().size;
  const auto block = abi::BlockCursor(string.layout, value.at, unit, unit).next(pass_.memory);
  if (!block) return pass_.dead.report(value, "not a live container");
  const abi::Range text{block->begin, block->begin + (block->count * unit)};
  if (value.at <= text.begin && text.end <= value.at + value.plan->size) {
    return pass_.recorder.add_bytes(uncounted(value.overlap, text));
  }
  // The terminator is not shipped, but a pointer to it is a pointer into the string.
  if (!pass_.memory.present(text.begin, text.size() + unit)) return pass_.dead.report_unreadable(value, text.begin);
  if (const auto overlap = pass_.manifest.claim({text.begin, text.end + unit}, nullptr, owned_by(value))) {
    pass_.recorder.add_bytes(uncounted(*overlap, text));
  }
}

bool ContainerWalker::open_block(Elements& elements, const abi::Block& block) {
  const Plan& element = *elements.element;
  const abi::Range values{block.elements, block.elements + (block.count * element.size)};
  const abi::Range whole{block.begin, values.end};
  const bool is_owner = elements.route.by == ReachedBy::owner;
  if (block.count == 0) {
    if (!is_owner) pass_.manifest.claim(values, &element, elements.route);
    return true;
  }
  host::MemoryProbe& memory = pass_.memory;
  if (!(element.plain ? memory.present(whole.begin, whole.size()) : memory.readable(whole.begin, whole.size()))) {
    pass_.dead.report_unreadable(whole.begin);
    return false;
  }
  if (!element.plain && values.begin % std::min(element.alignment, abi::kWord) != 0) {
    pass_.dead.report("misaligned");
    return false;
  }
  pass_.recorder.add_items(block.count);
  const bool is_node = block.begin != block.elements;
  const std::uint64_t second_owners = pass_.manifest.second_owners();
  const auto overlap = pass_.manifest.claim(whole, &element, elements.route, is_node);
  if (element.plain && is_owner && !is_node) pass_.ledger.note_byte_array(values);
  if (!overlap) return pass_.manifest.second_owners() == second_owners;  // The rest of a stale container is no better.
  if (is_node && element.raw_storage && *overlap == nullptr) pass_.ledger.note_byte_array(values);
  take_block(elements, block, *overlap);
  return true;
}

void ContainerWalker::take_block(Elements& elements, const abi::Block& block, const Overlap* overlap) {
  const Plan& element = *elements.element;
  if (!element.plain) {
    elements.at = block.elements;
    elements.left = block.count;
    elements.overlap = overlap;
    return;
  }
  if (overlap != nullptr) {
    pass_.recorder.add_bytes(uncounted(overlap, {block.elements, block.elements + (block.count * element.size)}));
  } else {
    record_plain_elements(pass_.recorder, *elements.edge, element, block.count);
  }
  pass_.addresses.scan_elements(*elements.edge, element, block.elements, block.count);
}

Value ContainerWalker::enter_element(Elements& elements) {
  const Plan& element = *elements.element;
  const Address at = elements.at;
  pass_.recorder.enter_element(*elements.edge, elements.is_map ? mapped_type(element) : element.type,
                               elements.is_map
                                   ? map_element(element, at, elements.position, elements.few_keys, pass_.memory)
                                   : core::Element{elements.position});
  elements.at += element.size;
  --elements.left;
  ++elements.position;
  pass_.tasks.push(task::Leave{});
  return {.plan = &element,
          .at = at,
          .overlap = elements.overlap,
          .in_element = true,
          .floor = elements.floor,
          .loan = elements.route.loan_at(at)};
}

std::optional<Value> ContainerWalker::step(Elements& elements) {
  if (elements.overlap != nullptr && elements.left > 1 && elements.element->size > 0 && !elements.element->hinted) {
    // Many overlapping views must not each step through what the others have walked.
    const std::uint64_t walked = bytes_from(elements.overlap->walked, elements.at) / elements.element->size;
    const std::uint64_t skipped = std::min(walked, elements.left);
    elements.at += skipped * elements.element->size;
    elements.position += skipped;
    elements.left -= skipped;
  }
  sweep_block(elements);
  if (elements.left > 0) return enter_element(elements);

  const std::uint64_t dead = pass_.dead.count();
  if (elements.cursor) {
    std::optional<abi::Block> block = elements.cursor->next(pass_.memory);
    sweep_nodes(elements, block);
    if (elements.left > 0 || open_next_block(elements, block)) return std::nullopt;
  } else if (!elements.listed.empty()) {
    const abi::Block block = elements.listed.back();
    elements.listed.pop_back();
    if (open_block(elements, block)) return std::nullopt;
  }
  if (pass_.dead.count() != dead && elements.route.by == ReachedBy::owner) pass_.tasks.abandon(elements.owner_floor);
  pass_.tasks.pop();
  return std::nullopt;
}

bool ContainerWalker::open_next_block(Elements& elements, const std::optional<abi::Block>& block) {
  if (const auto damage = elements.cursor->damage()) {
    if (pass_.memory.readable(*damage, 1)) {
      pass_.dead.report("not a live container");
    } else {
      pass_.dead.report_unreadable(*damage);
    }
  }
  if (!block || !open_block(elements, *block)) return false;
  const Storage storage = elements.container->layout.storage;
  const bool is_view = elements.container->kind == Kind::view;
  if (storage == Storage::hash) pass_.recorder.add_bytes(wire::kHashNode);
  if (storage == Storage::vector || storage == Storage::matrix || is_view) {
    const std::size_t size = block->count * elements.element->size;
    const bool full = !is_view && abi::spare_bytes(elements.container->layout, elements.cursor->container()) == 0;
    pass_.ledger.note_end({block->elements + size, elements.element, full ? size : 0});
  }
  return true;
}

Sweep* ContainerWalker::sweep_for(Elements& elements) {
  if (elements.few_keys || pass_.inspection.pace == Pace::stepwise) return nullptr;
  if (elements.sweep == nullptr) {
    const auto [entry, added] = sweeps_.try_emplace(elements.element);
    if (added) entry->second = Sweep::of(*elements.element);
    elements.sweep = &entry->second;
  }
  return *elements.sweep ? &**elements.sweep : nullptr;
}

void ContainerWalker::record_swept(Elements& elements, std::uint64_t count) {
  const Plan& element = *elements.element;
  if (count == 0) return;
  if (element.plain) return record_plain_elements(pass_.recorder, *elements.edge, element, count);
  pass_.recorder.enter(*elements.edge, elements.is_map ? mapped_type(element) : element.type, count);
  const auto need = [this](const Plan& shipped) { pass_.manifest.need(shipped.origin.module); };
  (*elements.sweep)->record(pass_.recorder, count, need);
  pass_.recorder.leave();
  elements.position += count;
}

void ContainerWalker::sweep_block(Elements& elements) {
  Sweep* sweep = elements.left > 1 && elements.overlap == nullptr ? sweep_for(elements) : nullptr;
  if (sweep == nullptr) return;
  const std::uint64_t taken =
      sweep->take(elements.at, elements.left, {pass_.memory, pass_.manifest.claims(), pass_.ledger});
  elements.at += taken * elements.element->size;
  elements.left -= taken;
  record_swept(elements, taken);
}

// Ends with `node` at the first that is not claimed; or with the element of a claimed one left in `elements`.
void ContainerWalker::sweep_nodes(Elements& elements, std::optional<abi::Block>& node) {
  Sweep* sweep = node && node->begin != node->elements ? sweep_for(elements) : nullptr;
  if (sweep == nullptr) return;
  const Plan& element = *elements.element;
  const Sweep::Tools tools{pass_.memory, pass_.manifest.claims(), pass_.ledger};
  std::uint64_t claimed = 0;
  const std::size_t links = node->elements - node->begin;
  for (Address at = node->begin;;) {
    if (const Address soon = elements.cursor->upcoming()) tools.claims.expect(soon);
    if (!tools.memory.readable(at, links + element.size) ||
        !tools.claims.take({at, at + links + element.size}, false)) {
      node = abi::Block{at, at + links, 1};
      break;
    }
    ++claimed;
    if (sweep->take(at + links, 1, tools) == 0) {
      elements.at = at + links;
      elements.left = 1;
      elements.overlap = nullptr;
      break;
    }
    const std::optional<abi::Block> next = elements.cursor->next(tools.memory);
    if (!next) {
      node.reset();
      break;
    }
    at = next->begin;
  }
  if (claimed > 0) record_nodes(elements, claimed);
}

// A large hash table, whole. If any of it is odd, sweep_nodes() takes it in the order of its list instead.
bool ContainerWalker::sweep_table(Elements& elements) {
  const std::span<const Address> nodes = elements.cursor->expected();
  Sweep* sweep = nodes.empty() ? nullptr : sweep_for(elements);
  const Sweep::Tools tools{pass_.memory, pass_.manifest.claims(), pass_.ledger};
  if (sweep == nullptr || !sweep->take_all(nodes, elements.cursor->element_offset(), tools)) return false;
  record_nodes(elements, nodes.size());
  return true;
}

void ContainerWalker::record_nodes(Elements& elements, std::uint64_t count) {
  pass_.manifest.need(elements.element->origin.module);
  pass_.recorder.add_items(count);
  if (elements.container->layout.storage == Storage::hash) pass_.recorder.add_bytes(count * wire::kHashNode);
  record_swept(elements, count - elements.left);
}

}  // namespace shipscan::native
