#include "native/walk/coverage.hpp"

#include <algorithm>
#include <new>

namespace shipscan::native {
namespace {

using abi::Address;
using abi::Range;

Range clipped(Range range, Range bounds) {
  return {std::max(range.begin, bounds.begin), std::min(range.end, bounds.end)};
}

Range chunk_range(Address chunk) { return {chunk * Bitmap::kChunk, (chunk + 1) * Bitmap::kChunk}; }

}  // namespace

void normalise(Ranges& ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  std::size_t kept = 0;
  for (const Range range : ranges) {
    if (kept > 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

std::uint64_t bytes_within(const Ranges& ranges, Range range) {
  std::uint64_t bytes = 0;
  auto next = std::ranges::upper_bound(ranges, range.begin, {}, &Range::end);
  for (; next != ranges.end() && next->begin < range.end; ++next) bytes += clipped(*next, range).size();
  return bytes;
}

std::uint64_t bytes_from(const Ranges& ranges, Address at) {
  const auto around = std::ranges::upper_bound(ranges, at, {}, &Range::end);
  return around != ranges.end() && around->begin <= at ? around->end - at : 0;
}

[[gnu::noinline]] Bitmap* Coverage::new_bitmap() {
  constexpr std::size_t kFirst = 64;
  constexpr std::size_t kPerPage = host::HugePage::kSize / sizeof(Bitmap);
  if (bitmaps_.size() < kFirst) return &first_bitmaps_.emplace_front();
  const std::size_t index = (bitmaps_.size() - kFirst) % kPerPage;
  if (index == 0) later_bitmaps_.emplace_front();
  return new (later_bitmaps_.front().data() + (index * sizeof(Bitmap))) Bitmap();
}

template <typename Visit>
void Coverage::for_each_bitmap(Range range, Visit visit) const {
  if (range.size() == 0) return;
  const Address first = range.begin / Bitmap::kChunk;
  const Address last = (range.end - 1) / Bitmap::kChunk;
  if (last - first >= bitmaps_.size()) {
    for (const auto& [chunk, bitmap] : bitmaps_.entries()) {
      if (first <= chunk && chunk <= last) visit(*bitmap, clipped(chunk_range(chunk), range));
    }
    return;
  }
  for (Address chunk = first; chunk <= last; ++chunk) {
    if (const auto* bitmap = bitmaps_.find(chunk)) visit(**bitmap, clipped(chunk_range(chunk), range));
  }
}

void Coverage::add(Range range) {
  constexpr std::size_t kFewRanges = 8;
  if (range.size() == 0) return;
  if (range.size() <= kLargestSmall && (bitmaps_.size() > 0 || large_.size() >= kFewRanges)) return add_bits(range);
  auto next = large_.lower_bound(range.begin);
  for (; next != large_.end() && next->second <= range.end; next = large_.erase(next)) {
    range = {std::min(range.begin, next->second), std::max(range.end, next->first)};
  }
  large_.emplace_hint(next, range.end, range.begin);
}

void Coverage::add_bits(Range range) {
  while (range.size() > 0) {
    const Range part = clipped(chunk_range(range.begin / Bitmap::kChunk), range);
    bitmap_of(range.begin / Bitmap::kChunk).add(part);
    range.begin = part.end;
  }
}

void Coverage::remove(Range range) {
  for_each_bitmap(range, [](Bitmap& bitmap, Range part) { bitmap.remove(part); });
}

void Coverage::collect(Range range, std::vector<Range>& parts) const {
  if (range.size() == 0) return;
  for (auto next = large_.upper_bound(range.begin); next != large_.end() && next->second < range.end; ++next) {
    parts.push_back(clipped({next->second, next->first}, range));
  }
  for_each_bitmap(range, [&parts](const Bitmap& bitmap, Range part) { bitmap.collect(part, parts); });
}

bool Coverage::large_touches(Range range) const {
  const auto next = large_.upper_bound(range.begin);
  return next != large_.end() && next->second < range.end && range.size() > 0;
}

bool Coverage::touches(Range range) const {
  bool found = large_touches(range);
  for_each_bitmap(range, [&found](const Bitmap& bitmap, Range part) { found = found || bitmap.touches(part); });
  return found;
}

}  // namespace shipscan::native
