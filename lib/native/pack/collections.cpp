// How Writer and Reader take a library's container. A word with its count comes first, and then its settings. With
// keys, all of those follow, so that the receiver can insert them; then each element's other half, which it builds in
// place.
#include <cstring>
#include <utility>

#include "native/abi/allocation.hpp"
#include "native/pack/format.hpp"
#include "native/pack/reader.hpp"
#include "native/pack/writer.hpp"
#include "native/walk/collection_contents.hpp"

namespace shipscan::native {

// NOLINTBEGIN(misc-no-recursion): descend() bounds it

void Writer::write_collection(const Step& step, Address at) {
  const auto& collection = step.shape<shape::Collection>();
  const detail::Collection& access = *collection.access;
  if (collection.borrows(at)) {
    sink_.put(format::kByMembers);
    return write(steps_.of(*collection.members), at);
  }
  const CollectionContents contents = contents_of(access, at, inspected_.inspection->memory);
  std::uint64_t word = contents.count | (contents.in_place ? format::kInPlace : 0);
  if (access.share != nullptr && contents.count > 0) {
    const auto [first, added] = shared_buffers_.try_emplace(contents.buffer(access), shared_buffers_.size());
    if (!added) word = format::kSharesBuffer | first->second;
  }
  sink_.put(word);
  sink_.append(contents.settings.data(), contents.settings.size());
  if (contents.count == 0 || (word & format::kSharesBuffer) != 0) return;

  const Plan& element = collection.element->get();
  if (!access.has_keys()) {
    for (const abi::Block& block : contents.blocks) write_elements(step, element, block, !contents.in_place);
    return;
  }
  const auto [key, mapped] = key_and_mapped(element, access);
  descent_.finish_at_once(
      [&, key = key] {
        for (const abi::Block& block : contents.blocks) {
          if (element.plain) sink_.append(abi::pointer_to<void>(block.elements), element.size);
          if (!element.plain) descend({&steps_.of(*key), block.elements, 1, 0});
        }
      },
      [this](const Values& values) { descend(values); });
  for (const abi::Block& block : contents.blocks) {
    if (!contents.in_place) owned({block.elements, block.elements + element.size});
    if (mapped != nullptr) descend({&steps_.inside(step, *mapped->plan), block.elements + mapped->offset, 1, 0});
  }
}

void Reader::read_collection(const Step& step, Address at) {
  const auto& collection = step.shape<shape::Collection>();
  const detail::Collection& access = *collection.access;
  const auto word = source().get<std::uint64_t>();
  if (word == format::kByMembers) return read(steps_.of(*collection.members), at);
  const std::uint64_t count = word & format::kLow;
  const bool in_place = (word & format::kInPlace) != 0;
  const std::byte* settings = source().take(access.settings_size);
  if ((word & format::kSharesBuffer) != 0) {
    if (access.share == nullptr || count >= shared_buffers_.size()) reject_contents();
    return access.share(abi::storage_at(at), abi::pointer_to<void>(shared_buffers_[count]), settings);
  }
  if (access.has_keys()) return read_keyed(step, at, count, in_place);

  access.construct(abi::storage_at(at), count, settings);
  if (count == 0) return;
  if (access.share != nullptr) shared_buffers_.push_back(at);
  const Plan& element = collection.element->get();
  std::uint64_t listed = 0;
  access.list(abi::pointer_to<void>(at), [&](const void* first, std::size_t length) {
    listed += length;
    const Address begin = abi::address_of(first);
    if (length > 0 && listed <= count) read_elements(step, element, {begin, begin, length}, !in_place);
    return true;
  });
  if (listed != count) reject_payload("this process lays " + step.plan->type.name + " out in another way");
}

void Reader::read_keyed(const Step& step, Address at, std::uint64_t count, bool in_place) {
  const auto& collection = step.shape<shape::Collection>();
  const detail::Collection& access = *collection.access;
  if (count == 0) return access.insert(abi::storage_at(at), 0, nullptr, nullptr);
  const Plan& element = collection.element->get();
  const auto [key, mapped] = key_and_mapped(element, access);
  const Address keys = abi::allocate(count * element.size, access.element_alignment);
  const std::byte* plain = element.plain ? source().take(count * element.size) : nullptr;
  if (element.plain) std::memcpy(abi::storage_at(keys), plain, count * element.size);
  descent_.finish_at_once(
      [&, key = key] {
        for (std::uint64_t i = 0; i < count && !element.plain; ++i) {
          descend({&steps_.of(*key), keys + (i * element.size), 1, 0, guarded_});
        }
      },
      [this](const Values& values) { descend(values); });

  std::vector<void*> elements(count);
  access.insert(abi::storage_at(at), count, abi::storage_at(keys), elements.data());
  abi::release(keys, access.element_alignment);
  for (std::uint64_t i = 0; i < count; ++i) {
    const Address place = abi::address_of(elements[i]);
    if (!in_place) owned({place, place + element.size});
    if (element.plain) std::memcpy(elements[i], plain + (i * element.size), element.size);
    if (mapped != nullptr) descend({&steps_.inside(step, *mapped->plan), place + mapped->offset, 1, 0, guarded_});
  }
}

// NOLINTEND(misc-no-recursion)

}  // namespace shipscan::native
