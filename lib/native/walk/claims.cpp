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

Claims::Claim Claims::claim(abi::Range range, bool plain) {
  Overlap overlap;
  objects_.collect(range, overlap.walked);
  normalise(overlap.walked);
  if (fills(overlap.walked, range)) return {true, nullptr};

  overlap.counted = overlap.walked;
  bytes_.collect(range, overlap.counted);
  normalise(overlap.counted);
  if (plain && fills(overlap.counted, range)) return {true, nullptr};

  (plain ? bytes_ : objects_).add(range);
  return {false, overlap.counted.empty() ? nullptr : &overlaps_.emplace_back(std::move(overlap))};
}

bool Claims::touches(abi::Range range) const {
  Ranges parts;
  objects_.collect(range, parts);
  bytes_.collect(range, parts);
  return !parts.empty();
}

bool Claims::holds(abi::Address address, const Plan& plan) const {
  const abi::Range range{address, address + std::max<std::size_t>(plan.data_size, 1)};
  if (range.end < range.begin) return false;
  Ranges parts;
  objects_.collect(range, parts);
  if (plan.plain || !plan.is_class) bytes_.collect(range, parts);
  normalise(parts);
  return fills(parts, range);
}

}  // namespace shipscan::native
