// The part of Walker that hands the elements of a container to a Sweep.
#include <algorithm>

#include "native/plan/wire.hpp"
#include "native/walk/elements.hpp"
#include "native/walk/plain_bytes.hpp"
#include "native/walk/walker.hpp"

namespace shipscan::native {

Sweep* Walker::sweep_for(Elements& elements) {
  if (elements.few || inspection_.pace == Pace::stepwise) return nullptr;
  if (elements.sweep == nullptr) {
    const auto [entry, added] = sweeps_.try_emplace(elements.element);
    if (added) entry->second = Sweep::of(*elements.element);
    elements.sweep = &entry->second;
  }
  return *elements.sweep ? &**elements.sweep : nullptr;
}

void Walker::record_swept(Elements& elements, std::uint64_t count) {
  const Plan& element = *elements.element;
  if (count == 0) return;
  if (element.plain) return record_plain_elements(recorder_, *elements.edge, element, count);
  const bool is_map = elements.container != nullptr && elements.container->kind == shape::Container::Kind::map;
  recorder_.enter(*elements.edge, is_map ? mapped_type(element) : element.type, count);
  (*elements.sweep)->record(recorder_, count, [this](const Plan& shipped) { need(shipped.origin.module); });
  recorder_.leave();
  elements.position += count;
}

void Walker::sweep_block(Elements& elements) {
  Sweep* sweep = elements.left > 1 && elements.overlap == nullptr ? sweep_for(elements) : nullptr;
  if (sweep == nullptr) return;
  const std::uint64_t taken = sweep->take(elements.at, elements.left, {memory_, claims_, ledger_});
  elements.at += taken * elements.element->size;
  elements.left -= taken;
  record_swept(elements, taken);
}

// Ends with `node` at the first that is not claimed; or with the element of a claimed one left in `elements`.
void Walker::sweep_nodes(Elements& elements, std::optional<abi::Block>& node) {
  Sweep* sweep = node && node->begin != node->elements ? sweep_for(elements) : nullptr;
  if (sweep == nullptr) return;
  const Plan& element = *elements.element;
  const Sweep::Tools tools{memory_, claims_, ledger_};
  std::uint64_t claimed = 0;
  const std::size_t links = node->elements - node->begin;
  for (Address at = node->begin;;) {
    if (const Address soon = elements.cursor->upcoming()) claims_.expect(soon);
    if (!memory_.readable(at, links + element.size) || !claims_.take({at, at + links + element.size}, false)) {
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
    const std::optional<abi::Block> next = elements.cursor->next(memory_);
    if (!next) {
      node.reset();
      break;
    }
    at = next->begin;
  }
  if (claimed == 0) return;
  need(element.origin.module);
  recorder_.add_items(claimed);
  if (elements.container->layout.storage == abi::Storage::hash) recorder_.add_bytes(claimed * wire::kHashNode);
  record_swept(elements, claimed - elements.left);
}

}  // namespace shipscan::native
