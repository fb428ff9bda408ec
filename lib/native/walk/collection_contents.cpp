#include "native/walk/collection_contents.hpp"

#include <algorithm>

namespace shipscan::native {

CollectionContents contents_of(const detail::Collection& access, abi::Address at, host::MemoryProbe& memory) {
  const void* object = abi::pointer_to<void>(at);
  CollectionContents contents;
  contents.settings.resize(access.settings_size);
  if (access.save != nullptr) access.save(object, contents.settings.data());

  const bool one_by_one = access.kind != detail::Collection::Kind::buffer;
  const bool whole = access.list(object, [&](const void* first, std::size_t count) {
    const abi::Address begin = abi::address_of(first);
    if (count > (UINTPTR_MAX - begin) / access.element_size) return false;
    if (count > 0) contents.blocks.push_back({begin, begin, count});
    contents.count += count;
    // The library reads on from there.
    return !one_by_one || memory.readable(begin, access.element_size);
  });
  contents.damaged = !whole;

  abi::Address next = contents.blocks.empty() ? 0 : contents.blocks.front().begin;
  contents.in_place = next >= at && std::ranges::all_of(contents.blocks, [&](const abi::Block& block) {
                        const bool follows = block.begin == next;
                        next += block.count * access.element_size;
                        return follows && next <= at + access.size;
                      });
  return contents;
}

KeyAndMapped key_and_mapped(const Plan& element, const detail::Collection& access) {
  const auto* pair = access.kind == detail::Collection::Kind::map ? element.as<shape::Record>() : nullptr;
  if (pair == nullptr || element.plain) return {&element, nullptr};
  KeyAndMapped parts{nullptr, nullptr};
  for (const auto* fields : {&pair->plain_fields, &pair->steps}) {
    for (const Field& field : *fields) {
      if (field.offset == 0) parts.key = field.plan;
      if (field.offset != 0) parts.mapped = &field;
    }
  }
  static const auto* const empty_key = new Plan{.type = {}, .plain = true};
  if (parts.key == nullptr) parts.key = empty_key;
  return parts;
}

}  // namespace shipscan::native
