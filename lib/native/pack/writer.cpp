#include "native/pack/writer.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "native/pack/format.hpp"

namespace shipscan::native {
namespace {

template <typename Narrow>
Narrow counted(std::size_t count, const char* what) {
  if (count > std::numeric_limits<Narrow>::max() / 2) {
    throw std::length_error(std::string("shipscan: too many ") + what + " for one payload");
  }
  return static_cast<Narrow>(count);
}

bool strictly_within(const Allocation* allocation, abi::Address address) {
  return allocation != nullptr && (address < allocation->range.end || allocation->range.size() == 0);
}

void sort_by_address(std::vector<Allocation>& allocations) {
  std::ranges::sort(allocations, {},
                    [](const Allocation& each) { return std::pair(each.range.begin, each.range.end); });
}

}  // namespace

Writer::Writer(Inspected& inspected, std::vector<std::byte>& payload)
    : inspected_(inspected),
      manifest_(inspected.manifest),
      planner_(*inspected.inspection->planner),
      sink_(payload, inspected.report.total_bytes()) {}

void Writer::write_all() {
  write_needs();
  write_tables();
  write_contents();

  sort_by_address(inner_);
  for (const Pending& pointer : pending_) sink_.patch(pointer.position, place_word(pointer));
  sink_.finish({
      .has_inner_pointers = manifest_.has_inner_pointers,
      .needs = counted<std::uint16_t>(manifest_.libraries.size() + manifest_.declarations.size(), "declarations"),
      .executable = Planner::fingerprint(planner_.program().executable()),
      .root_type = type_word(inspected_.root),
      .root = place_word({0, inspected_.at, 0, false}),
      .regions = counted<std::uint32_t>(manifest_.regions.size(), "references"),
      .blocks = counted<std::uint32_t>(manifest_.blocks.size(), "shared objects"),
  });
}

void Writer::write_needs() {
  const auto need = [this](std::uint64_t fingerprint, std::string_view name) {
    sink_.put(fingerprint);
    sink_.put(static_cast<std::uint32_t>(name.size()));
    sink_.append(name.data(), name.size());
  };
  for (dwarf::Module* library : manifest_.libraries) need(Planner::fingerprint(*library), library->short_name());
  for (const std::string_view declaration : manifest_.declarations) need(format::kDeclaration, declaration);
}

void Writer::write_tables() {
  for (const Region& region : manifest_.regions) {
    sink_.put(format::RegionEntry{type_word(region.plan), region.range.size() & format::kLow,
                                  region.range.begin % Region::kPlacement, static_cast<std::uint64_t>(region.made) & 3U,
                                  region.has_deleter});
    outer_.push_back(places_.next(region.range));
  }
  std::map<std::tuple<Address, const Plan*, SharedBlock::Form>, std::uint16_t> kinds;
  for (const SharedBlock& block : manifest_.blocks) {
    const Address vtable = abi::load_word(block.at);
    const auto [kind, added] =
        kinds.try_emplace({vtable, block.plan, block.form}, counted<std::uint16_t>(kinds.size(), "shared types"));
    sink_.put(kind->second);
    if (added) {
      write_image(vtable);
      sink_.put((type_word(block.plan) & ~format::kImage) |
                (static_cast<std::uint64_t>(block.form) << format::kFormShift));
    }
    outer_.push_back(places_.next({block.at, block.at + layout_of(block.form, block.plan).size}));
  }
  sort_by_address(outer_);
}

void Writer::write_contents() {
  const auto write_outer = [this](const Values& values) {
    descent_.finish_at_once([&] { descend(values); }, [this](const Values& deeper) { descend(deeper); });
  };
  for (const auto& [range, plan, made, has_deleter, row] : manifest_.regions) {
    if (plan == nullptr || plan->plain) {
      sink_.append(abi::pointer_to<void>(range.begin), range.size());
    } else {
      write_outer({&steps_.of(*plan), range.begin, (range.size() + plan->size - 1) / plan->size, plan->size});
    }
  }
  for (const SharedBlock& block : manifest_.blocks) {
    const Address at = block.at + layout_of(block.form, block.plan).offset;
    if (block.form == SharedBlock::Form::pointer) {
      pointer(abi::load_word(at));
    } else {
      write_outer({&steps_.of(*block.plan), at, 1, 0});
    }
  }
}

std::uint64_t Writer::type_word(const Plan* plan) const {
  if (plan == nullptr) return 0;
  const auto library = std::ranges::find(manifest_.libraries, plan->origin.module);
  const auto number = library == manifest_.libraries.end() ? 0 : library - manifest_.libraries.begin() + 1;
  return format::kImage | (static_cast<std::uint64_t>(number) << format::kLowBits) | plan->origin.entry;
}

std::optional<std::uint64_t> Writer::image_word(Address address) const {
  const dwarf::Module* module = planner_.program().module_at(address);
  const auto library = std::ranges::find(manifest_.libraries, module);
  if (module == nullptr || (library == manifest_.libraries.end() && !module->is_executable())) return std::nullopt;
  const auto number = module->is_executable() ? 0 : library - manifest_.libraries.begin() + 1;
  return format::kImage | (static_cast<std::uint64_t>(number) << format::kLowBits) | (address - module->bias());
}

void Writer::write_image(Address address) { sink_.put(address == 0 ? 0 : image_word(address).value()); }

std::uint64_t Writer::place_word(const Pending& pointer) const {
  const Address inside = pointer.address - pointer.past;
  const Allocation* outer = allocation_at(outer_, inside);
  const Allocation* inner = allocation_at(inner_, inside);
  const Allocation* found = strictly_within(outer, inside) || inner == nullptr ? outer : inner;
  if (found != nullptr) return format::kPlace | (found->place + (pointer.address - found->range.begin));
  if (pointer.may_be_lost) return image_word(pointer.address).value_or(0);
  throw std::runtime_error(
      "shipscan: a pointer leads into something that is not shipped: a member that is rebuilt or has a codec, "
      "an object that owns itself, or memory that changed during pack()");
}

void Writer::pointer(Address address, bool may_be_lost) {
  if (address <= format::kLargestLiteral) return sink_.put(address);
  const Allocation* outer = allocation_at(outer_, address);
  if (strictly_within(outer, address))
    return sink_.put(format::kPlace | (outer->place + (address - outer->range.begin)));
  if (const auto image = planner_.program().is_constant(address) ? image_word(address) : std::nullopt) {
    return sink_.put(*image);
  }
  pending_.push_back({sink_.position(), address, 0, may_be_lost});
  sink_.put(std::uint64_t{0});
}

void Writer::write_pointer(const Step& step, Address at) {
  const Address address = abi::load_word(at);
  if (!manifest_.past_ends.empty() && manifest_.past_ends.contains(at)) {
    pending_.push_back({sink_.position(), address, 1, false});
    return sink_.put(std::uint64_t{0});
  }
  const bool singleton = address != 0 && step.shape<shape::Pointer>().target->get().singleton;
  if (const auto image = singleton ? image_word(address) : std::nullopt) return sink_.put(*image);
  pointer(address);
}

void Writer::write_shared(const Step& step, Address at) {
  const auto& shared = step.shape<shape::Shared>();
  const Address address = abi::load_word(at);
  const Address control = abi::load_word(at + shared.block_offset) & ~Address{1};
  if ((control == 0 && (address == 0 || shared.weak)) || (shared.weak && abi::use_count(control) == 0)) {
    return sink_.put(std::uint32_t{0});
  }
  std::uint32_t number = 0;
  if (control != 0) {
    const auto block = std::ranges::lower_bound(manifest_.blocks, control, {}, &SharedBlock::at);
    if (block == manifest_.blocks.end() || block->at != control) {
      throw std::runtime_error("shipscan: a shared pointer changed during pack()");
    }
    number = static_cast<std::uint32_t>(block - manifest_.blocks.begin() + 1);
    if (block->form == SharedBlock::Form::in_place && address == control + layout_of(block->form, block->plan).offset) {
      return sink_.put(number);
    }
  }
  sink_.put(number | format::kAliased);
  pointer(address);
}

}  // namespace shipscan::native
