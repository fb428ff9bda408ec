// What a hash table's nodes need to be linked again without a call to the hasher.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "native/abi/libstdcxx.hpp"
#include "native/abi/libstdcxx_build.hpp"
#include "native/abi/memory.hpp"

namespace shipscan::abi {

/// Tells, for the nodes of a hash table in their order, the cached hash or else the bucket.
class NodeHashes {
 public:
  NodeHashes(const ContainerLayout& layout, Address container, ElementLayout element);

  [[nodiscard]] std::uint64_t next(Address node) {
    if (starts_.empty()) return load_word(node + last_word_);
    const Start& start = slot_of(std::exchange(previous_, node));
    if (start.before != 0) bucket_ = start.bucket;
    return bucket_;
  }

  /// Fetches a node that is soon to come, and what next() will need after it.
  void expect(Address node) const {
    prefetch(node);
    prefetch(node + last_word_);
    if (!starts_.empty()) prefetch(address_of(&starts_[home_of(node)]));
  }

 private:
  struct Start {
    Address before = 0;  // The node before the bucket's first.
    std::uint64_t bucket = 0;
  };

  [[nodiscard]] std::size_t home_of(Address before) const {
    constexpr std::uint64_t kMixer = 0x9E37'79B9'7F4A'7C15;
    const std::uint64_t mixed = before * kMixer;
    return ((mixed ^ (mixed >> 32U)) * kMixer) >> shift_;
  }

  // The slot that has this node, or the free one that it would get.
  [[nodiscard]] Start& slot_of(Address before) {
    std::size_t slot = home_of(before);
    while (starts_[slot].before != 0 && starts_[slot].before != before) slot = (slot + 1) & (starts_.size() - 1);
    return starts_[slot];
  }

  std::size_t last_word_;      // Of a node: the hash, if it is cached.
  std::vector<Start> starts_;  // An open hash table. Empty if the hashes are cached.
  int shift_ = 0;
  Address previous_;
  std::uint64_t bucket_ = 0;
};

}  // namespace shipscan::abi
