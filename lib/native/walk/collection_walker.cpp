#include "native/walk/collection_walker.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "native/plan/parts.hpp"
#include "native/walk/elements.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {

void CollectionWalker::visit(const Value& value, const shape::Collection& collection) {
  core::Recorder& recorder = pass_.recorder;
  const detail::Collection& access = *collection.access;
  const Plan& element = collection.element->get();
  if (const auto* refused = element.as<shape::Refused>(); refused != nullptr && element.size != access.element_size) {
    return recorder.report(refused->problem);
  }
  recorder.add_bytes(access.settings_size);

  CollectionContents contents;
  try {
    contents = contents_of(access, value.at, pass_.memory);
  } catch (const std::exception& error) {
    return recorder.report(problems::refused_by_library(error.what()));
  }
  if (contents.damaged) return pass_.dead.report(value, "not a live container");
  if (contents.count == 0) return;
  if (access.describe != nullptr) recorder.set_detail(access.describe(abi::pointer_to<void>(value.at)));
  if (access.share != nullptr) {
    const auto [first, added] = shared_buffers_.try_emplace(contents.buffer(access), recorder.row());
    if (!added) return recorder.share(first->second);
  }
  if (access.has_keys() && !can_insert(*key_and_mapped(element, access).key)) {
    recorder.report(problems::late_keys());
  }

  const bool is_map = access.kind == detail::Collection::Kind::map;
  task::Elements elements{.element = &element,
                          .edge = collection.edge,
                          .is_map = is_map,
                          .few_keys = is_map && contents.count <= kFewKeys,
                          .route = owned_by(value),
                          .floor = pass_.tasks.depth(),
                          .owner_floor = value.floor};
  const abi::Block first = contents.blocks.front();
  if (access.kind == detail::Collection::Kind::buffer) {
    const std::size_t size = first.count * element.size;
    pass_.ledger.note_end({first.elements + size, &element, contents.in_place ? 0 : size});
  }
  if (contents.in_place) {
    recorder.add_items(contents.count);
    containers_.take_block(elements, {first.begin, first.begin, contents.count}, value.overlap);
  } else {
    elements.listed.assign(contents.blocks.rbegin(), contents.blocks.rend());
  }
  pass_.tasks.push(std::move(elements));
}

// The receiver inserts a key as soon as it has read it, when pointers are not yet set and codecs have not run.
bool CollectionWalker::can_insert(const Plan& key) {
  const auto [known, added] = insertable_.try_emplace(&key);
  if (added) known->second = !any_part(key, is_completed_late);
  return known->second;
}

}  // namespace shipscan::native
