#include "native/abi/node_order.hpp"

#include <array>
#include <cstddef>
#include <utility>

#include "core/address_table.hpp"
#include "native/abi/libstdcxx_build.hpp"

namespace shipscan::abi {
namespace {

constexpr std::size_t kLanes = 32;

// One node in 256, told by its address alone.
bool may_start_stretch(Address node) {
  constexpr std::uint64_t kMixer = 0xD6E8'FEB8'6659'FD93;
  return (node * kMixer) >> 56U == 1;
}

/// Where a lane has written down the nodes from one start up to the next.
struct Stretch {
  std::size_t lane = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
  Address next = 0;
};

class Stretches {
 public:
  Stretches(Address header, Address buckets, std::uint64_t bucket_count) {
    stretches_.add(header, {});
    for (Address bucket = buckets; bucket < buckets + (bucket_count * kWord); bucket += kWord) {
      const Address node = load_word(bucket);
      if (may_start_stretch(node) && stretches_.find(node) == nullptr) stretches_.add(node, {});
    }
  }

  // Gives up after `steps`, which ends any loop.
  bool follow(std::uint64_t steps, host::MemoryProbe& memory) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      lanes_[lane].nodes.reserve(steps / kLanes * 5 / 4);
      start(lane);
    }
    while (busy_ > 0) {
      for (std::size_t index = 0; index < kLanes; ++index) {
        Lane& lane = lanes_[index];
        if (lane.stretch == nullptr) continue;
        if (steps-- == 0 || lane.node % kWord != 0 || !memory.readable(lane.node, kWord)) return false;
        lane.nodes.push_back(lane.node);
        lane.node = load_word(lane.node);
        prefetch(lane.node);
        if (lane.node != 0 && (!may_start_stretch(lane.node) || stretches_.find(lane.node) == nullptr)) continue;
        lane.stretch->end = lane.nodes.size();
        lane.stretch->next = lane.node;
        --busy_;
        start(index);
      }
    }
    return true;
  }

  // Empty unless the list ends after exactly `size` nodes.
  [[nodiscard]] std::vector<Address> joined(Address header, std::uint64_t size) const {
    std::vector<Address> order;
    order.reserve(size);
    for (Address first = header; order.size() < size;) {
      const Stretch& stretch = *stretches_.find(first);
      const Address* nodes = lanes_[stretch.lane].nodes.data();
      order.insert(order.end(), nodes + stretch.begin + (first == header ? 1 : 0), nodes + stretch.end);
      first = stretch.next;
      if (first == 0 && order.size() == size) return order;
      if (first == 0 || first == header) break;
    }
    return {};
  }

 private:
  struct Lane {
    Stretch* stretch = nullptr;
    Address node = 0;
    std::vector<Address> nodes;
  };

  void start(std::size_t index) {
    Lane& lane = lanes_[index];
    lane.stretch = nullptr;
    if (started_ == stretches_.size()) return;
    lane.node = stretches_.entries()[started_++].key;
    lane.stretch = stretches_.find(lane.node);
    *lane.stretch = {index, lane.nodes.size()};
    ++busy_;
  }

  core::AddressTable<Stretch> stretches_;  // By their first node.
  std::array<Lane, kLanes> lanes_;
  std::size_t started_ = 0;
  std::size_t busy_ = 0;
};

}  // namespace

std::vector<Address> node_order(const ContainerLayout& layout, Address container, host::MemoryProbe& memory) {
  constexpr std::uint64_t kMostPerBucket = 4;
  const Address header = container + layout.first;
  const Address buckets = bucket_array(layout, container);
  const std::uint64_t bucket_count = hash_table_of(layout, container).bucket_count;
  const std::uint64_t size = associative_size(layout, container);
  if (bucket_count > SIZE_MAX / kWord || size / kMostPerBucket > bucket_count ||
      !memory.readable(buckets, bucket_count * kWord)) {
    return {};
  }
  Stretches stretches(header, buckets, bucket_count);
  return stretches.follow(size + 1, memory) ? stretches.joined(header, size) : std::vector<Address>();
}

}  // namespace shipscan::abi
