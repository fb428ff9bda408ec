#include "native/walk/claims.hpp"

#include <algorithm>
#include <utility>

namespace shipscan::native {
namespace {

bool fills(const Ranges& ranges, abi::Range range) { return ranges.size() == 1 && ranges[0].size() == range.size(); }

}  // namespace

std::uint64_t uncounted(const Overlap* overlap, abi::Range range) {
  return range.size() - (overlap != nullptr ? bytes_within(overlap->counted, range) : 0);
}

Claims::Claim Claims::claim(abi::Range range, bool plain, bool owned) {
  Claim claim;
  if (touches(range)) {
    Overlap overlap;
    objects_.collect(range, overlap.walked);
    normalise(overlap.walked);
    owned_.collect(range, overlap.counted);
    claim.second_owner = owned && !overlap.counted.empty();
    lent_.collect(range, overlap.counted);
    normalise(overlap.counted);
    claim.repeated = fills(plain ? overlap.counted : overlap.walked, range);
    if (!claim.repeated) claim.overlap = &overlaps_.emplace_front(std::move(overlap));
  }
  open_chunk_ = kNoChunk;
  if (owned || !claim.repeated) (owned ? owned_ : lent_).add(range);
  if (!plain && !claim.repeated) objects_.add(range);
  return claim;
}

[[gnu::noinline]] bool Claims::open(abi::Address chunk) {
  const abi::Range whole{chunk * Bitmap::kChunk, (chunk + 1) * Bitmap::kChunk};
  if (lent_.has_bitmap(chunk) || lent_.large_touches(whole) || owned_.large_touches(whole)) return false;
  open_chunk_ = chunk;
  open_bitmap_ = &owned_.bitmap_of(chunk);
  open_objects_ = nullptr;
  return true;
}

[[gnu::noinline]] bool Claims::take_with_care(abi::Range range, bool plain) {
  if (touches(range)) return false;
  owned_.add_bits(range);
  if (!plain) objects_.add_bits(range);
  return true;
}

void Claims::expect(abi::Address address) const {
  owned_.prefetch(address);
  objects_.prefetch(address);
}

bool Claims::holds(abi::Address address, const Plan& plan) const {
  const abi::Range range{address, address + std::max<std::size_t>(plan.data_size, 1)};
  if (range.end < range.begin) return false;
  Ranges parts;
  if (plan.plain || !plan.is_class) {
    owned_.collect(range, parts);
    lent_.collect(range, parts);
  } else {
    objects_.collect(range, parts);
  }
  normalise(parts);
  return fills(parts, range);
}

}  // namespace shipscan::native
