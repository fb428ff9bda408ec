#include "native/pack/reader.hpp"

#include <algorithm>
#include <utility>

#include "host/memory_probe.hpp"
#include "native/abi/allocation.hpp"
#include "native/abi/itanium.hpp"
#include "native/pack/format.hpp"

namespace shipscan::native {

Reader::Reader(CheckedPayload checked, UnpackedGraph& graph, std::optional<int> gpu)
    : checked_(std::move(checked)), graph_(graph), planner_(*graph.planner), gpu_(gpu) {}

void Reader::read_all(const Plan& root, const detail::RootType& type) {
  read_tables();
  read_contents();
  if (source().left() != 0) reject_contents();
  set_pointers();

  const std::uint64_t place = checked_.header.root & ~format::kPlace;
  const std::size_t index = allocation_of(place);
  graph_.root = allocations_[index].range.begin + (place - allocations_[index].place);
  const std::vector<AllocatedRegion>& regions = graph_.arena->regions;
  const Links links(regions.size() + blocks_.size(), outers_[index], std::move(links_));
  settle_ownership(links);
  construct_the_rest(links);
  if (index < regions.size() && is_all_of(regions[index], root, type)) {
    graph_.destroy_root = type.destroy;
    std::erase(graph_.to_tear_down, &regions[index]);
  }
  graph_.complete = true;
}

const Plan& Reader::type(std::uint64_t word) {
  const Plan*& plan = types_[word];
  if (plan == nullptr) plan = &checked_.type(planner_, word);
  return *plan;
}

Reader::Address Reader::image(std::uint64_t word) const {
  return (word & format::kImage) != 0 ? checked_.module(word).bias() + (word & format::kLow) : word;
}

void Reader::add_allocation(abi::Range range, std::uint32_t outer) {
  allocations_.push_back(places_.next(range));
  outers_.push_back(outer);
}

void Reader::read_tables() {
  const auto add_outer = [this](abi::Range range) {
    add_allocation(range, static_cast<std::uint32_t>(outers_.size()));
  };
  std::vector<AllocatedRegion>& regions = graph_.arena->regions;
  for (std::uint32_t i = 0; i < checked_.header.regions; ++i) {
    const auto entry = source().get<format::RegionEntry>();
    regions.push_back(allocate_region(entry.type != 0 ? &type(entry.type) : nullptr, entry.size,
                                      static_cast<Region::Made>(entry.made), entry.placement));
    regions.back().adopted = entry.has_deleter != 0;
    add_outer(regions.back().range);
  }

  std::vector<Block> kinds;  // With the virtual table in place of an address.
  for (std::uint32_t i = 0; i < checked_.header.blocks; ++i) {
    const auto number = source().get<std::uint16_t>();
    if (number == kinds.size()) {
      const Address vtable = image(source().get<std::uint64_t>());
      const auto word = source().get<std::uint64_t>();
      const auto form = static_cast<SharedBlock::Form>(word >> format::kFormShift);
      const std::uint64_t plain_word = format::kImage | (word & (format::kImage - 1));
      kinds.push_back({vtable, form == SharedBlock::Form::pointer ? nullptr : &type(plain_word), form});
    }
    if (number >= kinds.size()) reject_contents();
    const Block& kind = kinds[number];
    const BlockLayout layout = layout_of(kind.form, kind.plan);
    const Address at = abi::allocate(layout.size, layout.alignment);
    abi::build_control_block(at, kind.at);
    blocks_.push_back({at, kind.plan, kind.form});
    add_outer({at, at + layout.size});
  }
}

void Reader::read_contents() {
  const auto read_outer = [this](const Values& values) {
    descent_.finish_at_once([&] { descend(values); }, [this](const Values& deeper) { descend(deeper); });
  };
  for (const AllocatedRegion& region : graph_.arena->regions) {
    if (region.plan == nullptr || region.plan->plain) {
      source().copy(abi::storage_at(region.range.begin), region.range.size());
    } else {
      read_outer({&steps_.of(*region.plan), region.range.begin, region.count(), region.plan->size, region.adopted});
    }
    ++current_;
  }
  for (const Block& block : blocks_) {
    const Address at = block.at + layout_of(block.form, block.plan).offset;
    if (block.form == SharedBlock::Form::pointer) {
      pointer(at);
    } else {
      read_outer({&steps_.of(*block.plan), at, 1, 0, false});
    }
    ++current_;
  }
}

void Reader::pointer(Address slot, bool deletable) {
  const auto word = source().get<std::uint64_t>();
  if ((word & format::kPlace) == 0) return abi::store_word(slot, image(word));
  pending_.push_back({slot, word & ~format::kPlace, current_, guarded_, deletable});
}

void Reader::read_shared(const Step& step, Address at) {
  const auto& shared = step.shape<shape::Shared>();
  const auto word = source().get<std::uint32_t>();
  const std::uint32_t number = word & ~format::kAliased;
  if (number > blocks_.size()) reject_contents();
  abi::store_word(at, 0);
  abi::store_word(at + shared.block_offset, 0);
  if (number != 0) {
    const Block& block = blocks_[number - 1];
    abi::add_owner(block.at, shared.weak);
    abi::store_word(at, block.at + layout_of(block.form, block.plan).offset);
    abi::store_word(at + shared.block_offset, block.at);
    links_.push_back({current_, checked_.header.regions + number - 1, guarded_, false, !shared.weak});
  }
  if ((word & format::kAliased) != 0) pointer(at);
}

std::size_t Reader::allocation_of(std::uint64_t place) const {
  const auto after = std::ranges::upper_bound(allocations_, place, {}, &Allocation::place);
  if (after == allocations_.begin() || place - std::prev(after)->place > std::prev(after)->range.size())
    reject_contents();
  return static_cast<std::size_t>(after - allocations_.begin()) - 1;
}

void Reader::set_pointers() {
  for (const Pending& pointer : pending_) {
    const std::size_t index = allocation_of(pointer.place);
    const std::uint64_t offset = pointer.place - allocations_[index].place;
    abi::store_word(pointer.slot, allocations_[index].range.begin + offset);
    const bool deletable = pointer.deletable && offset == 0 && index < checked_.header.regions;
    const bool has_deleter = index < checked_.header.regions && graph_.arena->regions[index].adopted;
    links_.push_back({pointer.from, outers_[index], pointer.guarded, deletable, has_deleter && !pointer.deletable});
  }
  for (auto& [builder, functor] : unordered_) {
    builder.reorder(functor == KeyOrder::Functor::owner_less ? abi::kWord : 0, functor == KeyOrder::Functor::greater);
  }
}

void Reader::settle_ownership(const Links& links) {
  std::vector<AllocatedRegion>& regions = graph_.arena->regions;
  const std::vector<bool> adopted = links.adopted();
  for (std::size_t i = 0; i < regions.size(); ++i) {
    regions[i].adopted = regions[i].adopted || adopted[i];
    if (!regions[i].adopted && regions[i].plan != nullptr && !regions[i].plan->plain)
      graph_.to_tear_down.push_back(&regions[i]);
  }
  std::ranges::sort(graph_.to_tear_down, {}, [&](const AllocatedRegion* region) {
    return links.ranks()[static_cast<std::size_t>(region - regions.data())];
  });
  for (const Block& block : blocks_) {
    if (abi::use_count(block.at) > 0) continue;
    abi::add_owner(block.at, false);
    graph_.held_blocks.push_back(block.at);
  }
  graph_.lends = !pending_.empty() || !graph_.held_blocks.empty();
}

// The root may be a part of something larger, which then destroys it.
bool Reader::is_all_of(const AllocatedRegion& region, const Plan& root, const detail::RootType& type) const {
  if (region.adopted || region.plan == nullptr || region.count() != 1) return false;
  if (graph_.root == region.range.begin && region.plan->identity == root.identity && region.plan->size == root.size)
    return true;
  host::MemoryProbe probe;
  const auto object =
      type.virtual_destructor && region.plan->polymorphic ? abi::complete_object(graph_.root, probe) : std::nullopt;
  return object && object->at == region.range.begin;
}

// The user's own code runs only here, when all that it could look at is in place.
void Reader::construct_the_rest(const Links& links) {
  for (const auto& [rule, adapter] : adapters_) adapter->finish();
  std::ranges::reverse(coded_);  // What is inside a stand-in was met after it.
  for (std::vector<Unmade>* values : {&coded_, &rebuilt_}) {
    std::ranges::stable_sort(*values, {}, [&links](const Unmade& value) { return links.ranks()[value.outer]; });
  }
  for (const Unmade& value : coded_) {
    const detail::Codec& codec = *value.step->shape<shape::Coded>().codec;
    codec.load({abi::storage_at(value.at), value.step->plan->size, value.step->plan}, abi::storage_at(value.from));
    codec.stand_in.destroy(abi::storage_at(value.from));
    abi::release(value.from, codec.stand_in.alignment);
  }
  for (const Unmade& member : rebuilt_) {
    member.step->shape<shape::Rebuilt>().rebuild->make(abi::storage_at(member.at), abi::pointer_to<void>(member.from));
  }
}

}  // namespace shipscan::native
