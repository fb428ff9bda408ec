#include "native/walk/coverage.hpp"

#include <algorithm>
#include <bit>

namespace shipscan::native {
namespace {

using abi::Address;
using abi::Range;

Range clipped(Range range, Range bounds) {
  return {std::max(range.begin, bounds.begin), std::min(range.end, bounds.end)};
}

// The bits for the addresses from `at` up to `end`, or up to the end of their word.
std::uint64_t mask_of(Address at, Address end) {
  const Address count = std::min(end - at, 64 - (at % 64));
  return (UINT64_MAX >> (64 - count)) << (at % 64);
}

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

Coverage::Bitmap* Coverage::find_page(Address page) const {
  if (page != latest_page_) {
    const auto found = pages_.find(page);
    latest_page_ = page;
    latest_ = found != pages_.end() ? &found->second : nullptr;
  }
  return latest_;
}

void Coverage::add(Range range) {
  if (range.size() > kPage) {
    auto next = large_.lower_bound(range.begin);
    for (; next != large_.end() && next->second <= range.end; next = large_.erase(next)) {
      range = {std::min(range.begin, next->second), std::max(range.end, next->first)};
    }
    large_.emplace_hint(next, range.end, range.begin);
    // The bitmaps under it have nothing more to say.
    pages_.erase(pages_.lower_bound((range.begin + kPage - 1) / kPage), pages_.lower_bound(range.end / kPage));
    latest_page_ = UINTPTR_MAX;
    return;
  }
  for (Address at = range.begin; at < range.end; at = (at / kBits + 1) * kBits) {
    if (find_page(at / kPage) == nullptr) latest_ = &pages_[at / kPage];
    (*latest_)[at % kPage / kBits] |= mask_of(at, range.end);
  }
}

void Coverage::collect(Range range, std::vector<Range>& parts) const {
  if (range.size() == 0) return;
  for (auto next = large_.upper_bound(range.begin); next != large_.end() && next->second < range.end; ++next) {
    parts.push_back(clipped({next->second, next->first}, range));
  }
  const Address first = range.begin / kPage;
  const Address last = (range.end - 1) / kPage;
  if (first == last) {
    if (const Bitmap* bitmap = find_page(first)) collect_bits(*bitmap, range, parts);
    return;
  }
  for (auto page = pages_.lower_bound(first); page != pages_.end() && page->first <= last; ++page) {
    collect_bits(page->second, clipped({page->first * kPage, (page->first + 1) * kPage}, range), parts);
  }
}

void Coverage::collect_bits(const Bitmap& bitmap, Range range, std::vector<Range>& parts) {
  for (Address at = range.begin; at < range.end; at = (at / kBits + 1) * kBits) {
    const Address base = at / kBits * kBits;
    for (std::uint64_t bits = bitmap[at % kPage / kBits] & mask_of(at, range.end); bits != 0;) {
      const int skipped = std::countr_zero(bits);
      const Address begin = base + static_cast<Address>(skipped);
      const Address end = begin + static_cast<Address>(std::countr_one(bits >> skipped));
      parts.push_back({begin, end});
      bits &= ~mask_of(begin, end);
    }
  }
}

}  // namespace shipscan::native
