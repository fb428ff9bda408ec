// The part of Writer that goes through values and what they own. read_values.cpp is its mirror image.
#include <array>
#include <span>
#include <stdexcept>

#include "native/abi/itanium.hpp"
#include "native/abi/libstdcxx_build.hpp"
#include "native/abi/node_hashes.hpp"
#include "native/abi/node_order.hpp"
#include "native/pack/format.hpp"
#include "native/pack/writer.hpp"

namespace shipscan::native {

using abi::Storage;
using Kind = Step::Kind;

std::optional<FlatWriter> Writer::flat_writer(const Steps& steps, std::uint64_t count) const {
  constexpr std::uint64_t kFewest = 4;
  const bool worth_it = count >= kFewest && inspected_.inspection->pace == Pace::sweeping;
  return worth_it && !manifest_.has_inner_pointers ? FlatWriter::of(steps) : std::nullopt;
}

// NOLINTBEGIN(misc-no-recursion): descend() bounds it

void Writer::descend(const Values& values) {
  if (!descent_.enter(values)) return;
  const std::optional<FlatWriter> flat = flat_writer(*values.steps, values.count);
  for (std::uint64_t i = 0; i < values.count; ++i) {
    if (flat) i += flat->write({values.at + (i * values.stride), values.count - i, values.stride}, sink_);
    if (i < values.count) write(*values.steps, values.at + (i * values.stride));
  }
  descent_.leave();
}

void Writer::part(const Plan& plan, const void* object) {
  const Address at = abi::address_of(object);
  owned({at, at + plan.size});
  descend({&steps_.of(plan), at, 1, 0});
}

[[gnu::always_inline]] inline void Writer::write_string(const Step& step, Address at) {
  const Address text = abi::load_word(at);
  const std::uint64_t length = abi::load_word(at + abi::kWord);
  const bool keeps_room = manifest_.has_inner_pointers && text != abi::local_text(at);
  sink_.put(format::length_word(at) |
            (keeps_room ? format::spare_bits(abi::load_word(abi::local_text(at)) - length) : 0));
  sink_.append(abi::pointer_to<void>(text), length * step.size);
  if (text != abi::local_text(at)) owned({text, text + ((length + 1) * step.size)});
}

void Writer::write(const Steps& steps, Address object) {
  for (const Step& step : steps) {
    const Address at = object + step.offset;
    if (step.kind == Kind::bytes) {
      sink_.append(abi::pointer_to<void>(at), step.size);
    } else if (step.kind == Kind::string) {
      write_string(step, at);
    } else {
      write_other(step, at);
    }
  }
}

void Writer::write_elements(const Step& step, const Plan& element, const abi::Block& block, bool allocated) {
  const std::uint64_t size = block.count * element.size;
  if (allocated) owned({block.begin, block.elements + size});
  if (element.plain) return sink_.append(abi::pointer_to<void>(block.elements), size);
  if (block.count > 0) descend({&steps_.inside(step, element), block.elements, block.count, element.size});
}

void Writer::write_container(const Step& step, Address at) {
  const auto& container = step.shape<shape::Container>();
  const abi::ContainerLayout& layout = container.layout;
  const Plan& element = container.element->get();
  host::MemoryProbe& memory = inspected_.inspection->memory;
  const bool empty = abi::BlockCursor::is_empty(layout, at);
  const abi::BlockCursor start = inspected_.inspection->cursor(layout, at, element);

  std::uint64_t count = 0;
  if (layout.storage == Storage::bits) {
    count = abi::bit_count(layout, at);
  } else if (layout.storage == Storage::tree || layout.storage == Storage::hash || layout.storage == Storage::list) {
    count = abi::associative_size(layout, at);
  } else if (!empty) {
    for (abi::BlockCursor cursor = start; const auto block = cursor.next(memory);) count += block->count;
  }
  const std::uint64_t skip = layout.storage == Storage::deque && !empty ? abi::deque_skip(layout, at, element.size) : 0;
  // Code that points into a vector may rely on reserve() to keep the pointer valid.
  const bool keeps_room = manifest_.has_inner_pointers && element.size > 0;
  sink_.put(count | (skip << format::kLowBits) |
            (keeps_room ? format::spare_bits(abi::spare_bytes(layout, at) / element.size) : 0));
  if (layout.storage == Storage::hash) {
    sink_.put(abi::hash_table_of(layout, at));
    if (!empty) write_table(step, at, start);
    return;
  }
  if (empty) {
    // A pointer to the start of its spare capacity must still equal data().
    const Address spare = layout.storage == Storage::vector ? abi::load_word(at + layout.first) : 0;
    if (layout.storage == Storage::vector) owned({spare, spare});
    return;
  }
  for (abi::BlockCursor cursor = start; const auto block = cursor.next(memory);) {
    if (block->count > 0) write_elements(step, element, *block);
  }
}

void Writer::write_table(const Step& step, Address at, const abi::BlockCursor& start) {
  const auto& table = step.shape<shape::Container>();
  const Plan& element = table.element->get();
  abi::NodeHashes hashes(table.layout, at, {element.size, element.alignment});
  const auto write_node = [&](Address node) {
    sink_.put(hashes.next(node));
    write_elements(step, element, {node, node + start.element_offset(), 1});
  };
  const std::span<const Address> nodes = start.expected();
  // A plain element is written with its padding.
  const Steps whole =
      element.plain && !nodes.empty() ? Steps{{Kind::bytes, false, 0, element.size, 0, &element}} : Steps();
  const std::optional<FlatWriter> flat =
      descent_.can_enter() ? flat_writer(element.plain ? whole : steps_.inside(step, element), nodes.size())
                           : std::nullopt;
  if (flat && abi::load_word(at + table.layout.first) == nodes.front()) {
    for (std::size_t done = 0; done < nodes.size(); ++done) {
      done += flat->write({nodes.subspan(done), start.element_offset(), &hashes}, sink_);
      if (done == nodes.size()) return;
      if (!abi::link_holds(nodes, done)) throw std::runtime_error("shipscan: a hash table changed during pack()");
      write_node(nodes[done]);
    }
    return;
  }
  abi::BlockCursor cursor = start;
  while (const auto block = cursor.next(inspected_.inspection->memory)) write_node(block->begin);
}

void Writer::write_view(const Step& step, Address at) {
  const abi::ContainerLayout& layout = step.shape<shape::Container>().layout;
  const std::uint64_t count = layout.storage == Storage::fixed ? layout.second : abi::load_word(at + layout.second);
  sink_.put(count);
  pointer(abi::load_word(at + layout.first), count == 0);
}

void Writer::write_unique(const Step& step, Address at) {
  const Address address = abi::load_word(at);
  if (address == 0) return sink_.put(format::Unique::null);
  const Plan& target = step.shape<shape::Pointer>().target->get();
  if (!target.polymorphic) {
    sink_.put(format::Unique::whole);
    owned({address, address + target.size});
    return descend({&steps_.inside(step, target), address, 1, 0});
  }
  const abi::CompleteObject object = abi::complete_object(address, inspected_.inspection->memory).value();
  const Plan*& plan = by_code_[object.vtable];
  if (plan == nullptr) plan = &planner_.for_vtable(object.vtable);
  sink_.put(object.at == address ? format::Unique::whole : format::Unique::base);
  sink_.put(type_word(plan));
  if (object.at != address) sink_.put(address - object.at);
  part(*plan, abi::pointer_to<void>(object.at));
}

void Writer::write_erased(const Step& step, Address at) {
  const auto& erased = step.shape<shape::Erased>();
  const Address manager = abi::load_word(at + erased.manager_offset);
  write_image(manager);
  if (manager == 0) return;
  if (erased.invoker_offset != 0) write_image(abi::load_word(at + erased.invoker_offset));
  const Plan*& held = by_code_[manager];
  if (held == nullptr) held = &planner_.for_manager(manager, erased.manager_name);
  const Address target = erased.target(manager, at);
  if (target == at + erased.storage_offset) return write(steps_.of(*held), target);
  part(*held, abi::pointer_to<void>(target));
}

[[gnu::noinline]] void Writer::write_other(const Step& step, Address at) {
  const void* object = abi::pointer_to<void>(at);
  switch (step.kind) {
    case Kind::container:
      return write_container(step, at);
    case Kind::collection:
      return write_collection(step, at);
    case Kind::view:
      return write_view(step, at);
    case Kind::pointer:
      return write_pointer(step, at);
    case Kind::unique:
      return write_unique(step, at);
    case Kind::shared:
      return write_shared(step, at);
    case Kind::erased:
      return write_erased(step, at);
    case Kind::array: {
      const auto& array = step.shape<shape::Array>();
      const Steps& steps = steps_.inside(step, *array.element);
      for (std::uint64_t i = 0; i < array.count; ++i) write(steps, at + (i * array.element->size));
      return;
    }
    case Kind::choice: {
      const auto& choice = step.shape<shape::Choice>();
      sink_.append(abi::pointer_to<void>(at + choice.index_offset), choice.index_width);
      if (const Field* held = chosen(choice, at)) write(steps_.of(*held->plan), at + held->offset);
      return;
    }
    case Kind::code:
      if (step.shape<shape::Code>().kind != shape::Code::Kind::method) return write_image(abi::load_word(at));
      sink_.put(abi::method_address(at) != 0 ? image_word(abi::load_word(at)).value() : abi::load_word(at));
      return sink_.put(abi::load_word(at + abi::kWord));
    case Kind::virtual_bases:
      for (const shape::Record::VirtualBase& base : step.shape<shape::Record>().virtual_bases) {
        const Address found = virtual_base_of(at, base);
        sink_.put(found - at);
        write(steps_.of(*base.plan, true), found);
      }
      return;
    case Kind::text: {
      const auto& text = step.shape<shape::Text>();
      const abi::Range range = text.text(object);
      std::array<std::byte, shape::Text::kMostSettings> settings{};
      text.save_settings(object, settings.data());
      sink_.put(range.size());
      sink_.append(abi::pointer_to<void>(range.begin), range.size());
      return sink_.append(settings.data(), text.settings_size);
    }
    case Kind::coded: {
      const auto& coded = step.shape<shape::Coded>();
      return part(coded.stand_in->get(), inspected_.inspection->stand_ins.at({at, coded.codec}).get());
    }
    case Kind::adapted: {
      const auto& adapted = step.shape<shape::Adapted>();
      std::unique_ptr<AdapterWriter>& adapter = adapters_[adapted.rule];
      if (!adapter) adapter = adapted.rule->make_writer();
      return adapter->write(adapted, object, *this);
    }
    case Kind::refused:
      throw std::logic_error("shipscan: pack() met a value that inspect() did not: " +
                             step.shape<shape::Refused>().problem.message);
    case Kind::bytes:  // write() has taken these two.
    case Kind::string:
    case Kind::rebuilt:
    case Kind::declared:
    case Kind::handle:
      return;
  }
}

// NOLINTEND(misc-no-recursion)

}  // namespace shipscan::native
