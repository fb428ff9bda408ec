// The part of Reader that goes through values and what they own. write_values.cpp is its mirror image.
#include <array>
#include <cstring>
#include <utility>

#include "native/abi/allocation.hpp"
#include "native/pack/format.hpp"
#include "native/pack/reader.hpp"

namespace shipscan::native {

using abi::Storage;
using Kind = Step::Kind;

// NOLINTBEGIN(misc-no-recursion): descend() bounds it

void Reader::descend(const Values& values) {
  if (!descent_.enter(values)) return;
  const bool guarded = std::exchange(guarded_, values.guarded);
  for (std::uint64_t i = 0; i < values.count; ++i) read(*values.steps, values.at + (i * values.stride));
  guarded_ = guarded;
  descent_.leave();
}

void Reader::part(const Plan& plan, void* object) {
  const Address at = abi::address_of(object);
  owned({at, at + plan.size});
  descend({&steps_.of(plan), at, 1, 0, guarded_});
}

void Reader::read(const Steps& steps, Address object) {
  for (const Step& step : steps) {
    const Address at = object + step.offset;
    if (step.kind == Kind::bytes) {
      source().copy(abi::storage_at(at), step.size);
    } else if (step.kind == Kind::string) {
      read_string(step, at);
    } else {
      const bool guarded = std::exchange(guarded_, guarded_ || step.guarded);
      read_other(step, at, object + step.holder);
      guarded_ = guarded;
    }
  }
}

void Reader::read_string(const Step& step, Address at) {
  const auto word = source().get<std::uint64_t>();
  const std::uint64_t length = word & format::kLow;
  const bool on_heap = (word & format::kOnHeap) != 0;
  if (!on_heap && length * step.size >= abi::kLocalStringBytes) reject_contents();
  const std::byte* bytes = source().take(length * step.size);
  const Address text = abi::build_string(at, length, step.size, on_heap, format::spare_in(word));
  abi::copy(abi::storage_at(text), bytes, length * step.size);
  if (on_heap) owned({text, text + ((length + 1) * step.size)});
}

void Reader::read_elements(const Step& step, const Plan& element, const abi::Block& block, bool allocated) {
  const std::uint64_t size = block.count * element.size;
  if (allocated) owned({block.begin, block.elements + size});
  if (element.plain) return source().copy(abi::storage_at(block.elements), size);
  if (block.count > 0) descend({&steps_.inside(step, element), block.elements, block.count, element.size, guarded_});
}

void Reader::read_container(const Step& step, Address at) {
  const auto& container = step.shape<shape::Container>();
  const abi::ContainerLayout& layout = container.layout;
  const Plan& element = container.element->get();
  const abi::ElementLayout shape{std::max<std::size_t>(element.size, 1), element.alignment};
  const auto word = source().get<std::uint64_t>();
  const std::uint64_t count = word & format::kLow;

  if (abi::owns_one_buffer(layout.storage)) {
    const Address data = abi::build_buffer(layout, at, count, shape, format::spare_in(word));
    const std::uint64_t units = layout.storage == Storage::bits ? (count + 7) / 8 : count;
    if (count > 0 || layout.storage == Storage::vector) read_elements(step, element, {data, data, units});
  } else if (layout.storage == Storage::deque) {
    for (const abi::Block& block : abi::build_deque(layout, at, count, word >> format::kLowBits, shape)) {
      read_elements(step, element, block);
    }
  } else {
    const bool hashed = layout.storage == Storage::hash;
    const auto table = hashed ? source().get<abi::HashTable>() : abi::HashTable{};
    if (hashed && table.bucket_count == 0) reject_contents();
    abi::NodeBuilder builder(layout, at, shape, table);
    for (std::uint64_t i = 0; i < count; ++i) {
      read_elements(step, element, builder.append(hashed ? source().get<std::uint64_t>() : 0));
    }
    if (count > 0 && container.keys && container.keys->fate() == KeyOrder::Fate::redone) {
      unordered_.push_back({builder, container.keys->functor()});
    }
  }
}

void Reader::read_view(const Step& step, Address at) {
  const abi::ContainerLayout& layout = step.shape<shape::Container>().layout;
  const auto count = source().get<std::uint64_t>();
  if (layout.storage != Storage::fixed) abi::store_word(at + layout.second, count);
  pointer(at + layout.first, step.plan->identity.starts_with("std::span"));
}

void Reader::read_unique(const Step& step, Address at) {
  const auto flag = source().get<format::Unique>();
  if (flag == format::Unique::null) return abi::store_word(at, 0);
  const Plan& target = step.shape<shape::Pointer>().target->get();
  const Plan& plan = target.polymorphic ? type(source().get<std::uint64_t>()) : target;
  const Address object = abi::allocate(plan.size, plan.alignment);
  abi::store_word(at, object + (flag == format::Unique::base ? source().get<std::uint64_t>() : 0));
  if (target.polymorphic) return part(plan, abi::storage_at(object));
  owned({object, object + plan.size});
  descend({&steps_.inside(step, plan), object, 1, 0, guarded_});
}

void Reader::read_erased(const Step& step, Address at) {
  const auto& erased = step.shape<shape::Erased>();
  const Address manager = image(source().get<std::uint64_t>());
  std::memset(abi::storage_at(at), 0, step.size);
  if (manager == 0) return;
  if (erased.invoker_offset != 0) abi::store_word(at + erased.invoker_offset, image(source().get<std::uint64_t>()));
  const Plan*& held = types_[manager];
  if (held == nullptr) held = &planner_.for_manager(manager, erased.manager_name);
  if (held->as<shape::Refused>() != nullptr) reject_contents();
  abi::store_word(at + erased.manager_offset, manager);

  // Asked for the value of an object that is all zero, the manager gives null unless it keeps the value in place.
  if (erased.target(manager, at) != 0) return read(steps_.of(*held), at + erased.storage_offset);
  const Address target = abi::allocate(held->size, held->alignment);
  abi::store_word(at + erased.storage_offset, target);
  part(*held, abi::storage_at(target));
}

[[gnu::noinline]] void Reader::read_other(const Step& step, Address at, Address holder) {
  void* object = abi::storage_at(at);
  switch (step.kind) {
    case Kind::container:
      return read_container(step, at);
    case Kind::collection:
      return read_collection(step, at);
    case Kind::view:
      return read_view(step, at);
    case Kind::pointer:
      return pointer(at, step.shape<shape::Pointer>().kind == shape::Pointer::Kind::raw);
    case Kind::unique:
      return read_unique(step, at);
    case Kind::shared:
      return read_shared(step, at);
    case Kind::erased:
      return read_erased(step, at);
    case Kind::array: {
      const auto& array = step.shape<shape::Array>();
      const Steps& steps = steps_.inside(step, *array.element);
      for (std::uint64_t i = 0; i < array.count; ++i) read(steps, at + (i * array.element->size));
      return;
    }
    case Kind::choice: {
      const auto& choice = step.shape<shape::Choice>();
      source().copy(abi::storage_at(at + choice.index_offset), choice.index_width);
      if (const Field* held = chosen(choice, at)) read(steps_.of(*held->plan), at + held->offset);
      return;
    }
    case Kind::code:
      abi::store_word(at, image(source().get<std::uint64_t>()));
      if (step.size > abi::kWord) abi::store_word(at + abi::kWord, source().get<std::uint64_t>());
      return;
    case Kind::virtual_bases:
      for (const shape::Record::VirtualBase& base : step.shape<shape::Record>().virtual_bases) {
        read(steps_.of(*base.plan, true), at + source().get<std::uint64_t>());
      }
      return;
    case Kind::text: {
      const std::string_view text = source().text(source().get<std::uint64_t>());
      return step.shape<shape::Text>().construct(object, text, source().take(step.shape<shape::Text>().settings_size));
    }
    case Kind::coded: {
      const auto& coded = step.shape<shape::Coded>();
      const Address stand_in = abi::allocate(coded.codec->stand_in.size, coded.codec->stand_in.alignment);
      coded_.push_back({&step, at, stand_in, current_});
      return part(coded.stand_in->get(), abi::storage_at(stand_in));
    }
    case Kind::rebuilt:
      return rebuilt_.push_back({&step, at, holder, current_});
    case Kind::adapted: {
      const auto& adapted = step.shape<shape::Adapted>();
      std::unique_ptr<AdapterReader>& adapter = adapters_[adapted.rule];
      if (!adapter) adapter = adapted.rule->make_reader();
      return adapter->read(adapted, object, *this);
    }
    case Kind::declared:
      if (checked_.declarations.contains(step.plan->declaration)) return;
      reject_payload("this process has " + step.plan->declaration + ", and the sender did not");
    case Kind::refused:
      reject_contents();
    case Kind::bytes:  // read() has taken these two.
    case Kind::string:
    case Kind::handle:
      return;
  }
}

// NOLINTEND(misc-no-recursion)

}  // namespace shipscan::native
