#include "native/abi/node_hashes.hpp"

#include <algorithm>
#include <bit>

namespace shipscan::abi {

NodeHashes::NodeHashes(const ContainerLayout& layout, Address container, ElementLayout element)
    : last_word_(hash_offset(element) - (layout.cached_hashes ? 0 : kWord)), previous_(container + layout.first) {
  constexpr std::uint64_t kBucketsAhead = 64;
  if (layout.cached_hashes) return;
  const Address buckets = bucket_array(layout, container);
  const std::uint64_t count = buckets != 0 ? hash_table_of(layout, container).bucket_count : 0;
  const auto before = [buckets](std::uint64_t bucket) { return load_word(buckets + (bucket * kWord)); };
  std::uint64_t used = 0;
  for (std::uint64_t bucket = 0; bucket < count; ++bucket) used += before(bucket) != 0 ? 1 : 0;
  starts_.resize(std::bit_ceil(used + (used / 3) + 2));
  shift_ = std::countl_zero(starts_.size()) + 1;
  for (std::uint64_t bucket = 0; bucket < count; ++bucket) {
    prefetch(address_of(&starts_[home_of(before(std::min(bucket + kBucketsAhead, count - 1)))]));
    if (before(bucket) != 0) slot_of(before(bucket)) = {before(bucket), bucket};
  }
}

}  // namespace shipscan::abi
