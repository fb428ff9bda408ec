#include "native/pack/unpacked_graph.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "native/abi/allocation.hpp"
#include "native/abi/libstdcxx_build.hpp"
#include "native/pack/teardown.hpp"

namespace shipscan::native {
namespace {

using Made = Region::Made;

}  // namespace

std::uint64_t AllocatedRegion::count() const {
  if (plan == nullptr) return range.size();
  return made == Made::by_new ? 1 : (range.size() + plan->size - 1) / plan->size;
}

AllocatedRegion allocate_region(const Plan* plan, std::uint64_t size, Made made, std::size_t placement) {
  // Where that is enough, it starts at its allocation, which any way of freeing it needs.
  constexpr std::size_t kHalf = Region::kPlacement / 2;
  const std::size_t placed = made != Made::as_placed ? 1 : placement == kHalf ? kHalf : Region::kPlacement;
  const std::size_t alignment = std::max(plan != nullptr ? plan->alignment : 1, placed);
  AllocatedRegion region{0, alignment, {0, size}, plan, made, false};
  const bool terminated = is_text(plan, made);  // For a `const char*` beside a view.
  const std::uint64_t whole = (region.count() * (plan != nullptr ? plan->size : 1)) + (terminated ? 1 : 0);
  std::size_t before = 0;
  if (made == Made::by_new_array) {
    if (plan != nullptr && plan->counted_in_arrays) before = abi::array_cookie(alignment);
    region.memory = abi::allocate_array(before + whole, alignment);
    if (before > 0) abi::store_word(region.memory + before - abi::kWord, region.count());
  } else if (made == Made::by_malloc) {
    region.memory =
        abi::address_of(std::aligned_alloc(Region::kPlacement, abi::align_up(whole + 1, Region::kPlacement)));
    if (region.memory == 0) throw std::bad_alloc();
  } else {
    if (made == Made::as_placed) before = placement % placed;
    region.memory = abi::allocate(before + whole, alignment);
  }
  region.range = {region.memory + before, region.memory + before + size};
  if (terminated) abi::store<char>(region.range.end, 0);
  return region;
}

Arena::~Arena() {
  for (const AllocatedRegion& region : regions) {
    if (region.adopted) continue;
    if (region.made == Made::by_malloc) {
      std::free(abi::storage_at(region.memory));
    } else {
      const auto release = region.made == Made::by_new_array ? &abi::release_array : &abi::release;
      release(region.memory, region.alignment);
    }
  }
}

UnpackedGraph::~UnpackedGraph() {
  const auto leak_all = [this] {
    for (AllocatedRegion& region : arena->regions) region.adopted = true;
  };
  if (!complete) {
    leak_all();
    return;
  }
  // Destructors of the user's may still use what references lead to, so that goes last.
  if (destroy_root != nullptr) destroy_root(abi::storage_at(root));
  for (const abi::Address block : held_blocks) abi::drop_owner(block, false);
  Teardown teardown(*planner);
  for (const AllocatedRegion* region : to_tear_down) teardown.add(*region->plan, region->range.begin, region->count());
  if (!teardown.run()) leak_all();
}

}  // namespace shipscan::native
