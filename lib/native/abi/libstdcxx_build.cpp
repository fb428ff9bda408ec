#include "native/abi/libstdcxx_build.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

namespace shipscan::abi {
namespace {

// From a hash table's node before the first.
constexpr std::size_t kBucketsBefore = 2 * kWord;
constexpr std::size_t kBucketCountBefore = kWord;
constexpr std::size_t kLoadFactor = 2 * kWord;
constexpr std::size_t kNextResize = 3 * kWord;
constexpr std::size_t kSingleBucket = 4 * kWord;

// From a deque's first iterator, and within an iterator.
constexpr std::size_t kMapBefore = 2 * kWord;
constexpr std::size_t kMapSizeBefore = kWord;
constexpr std::size_t kBlockBegin = kWord;
constexpr std::size_t kBlockEnd = 2 * kWord;
constexpr std::size_t kMapSlot = 3 * kWord;

void zero(Address at, std::size_t size) { std::memset(storage_at(at), 0, size); }

std::size_t element_offset(Storage storage, ElementLayout element) {
  return align_up(link_bytes(storage), element.alignment);
}

std::_Rb_tree_node_base* tree_node(Address node) { return static_cast<std::_Rb_tree_node_base*>(storage_at(node)); }

}  // namespace

Address build_buffer(const ContainerLayout& layout, Address container, std::uint64_t count, ElementLayout element,
                     std::uint64_t spare) {
  constexpr std::uint64_t kWordBits = 8 * kWord;
  const bool bits = layout.storage == Storage::bits;
  const std::uint64_t size = bits ? align_up(count, kWordBits) / 8 : count * element.size;
  const std::uint64_t room = size + (spare * element.size);
  // A valarray takes no notice of its elements' alignment.
  const Address data =
      room == 0 ? 0 : allocate_with(layout.allocator, room, layout.storage == Storage::counted ? 1 : element.alignment);
  const Address first = container + layout.first;
  const Address second = container + layout.second;
  store_word(first, data);
  if (layout.storage == Storage::counted) {
    store_word(second, count);
  } else if (bits) {
    if (size > 0) store_word(data + size - kWord, 0);
    store<unsigned>(first + kWord, 0);
    store_word(second, data + (count / kWordBits * kWord));
    store(second + kWord, static_cast<unsigned>(count % kWordBits));
    store_word(second + (2 * kWord), data + size);
  } else if (layout.storage == Storage::vector) {
    store_word(second, data + size);
    store_word(second + kWord, data + room);
  }
  return data;
}

std::uint64_t deque_skip(const ContainerLayout& layout, Address container, std::size_t element_size) {
  const Address start = container + layout.first;
  return (load_word(start) - load_word(start + kBlockBegin)) / element_size;
}

std::vector<Block> build_deque(const ContainerLayout& layout, Address container, std::uint64_t count,
                               std::uint64_t skip, ElementLayout element) {
  constexpr std::uint64_t kSmallestMap = 8;
  const std::uint64_t length = deque_block_length(element.size);
  const std::uint64_t block_count = ((skip + count) / length) + 1;  // The end iterator has a block under it too.
  const std::uint64_t map_size = std::max(kSmallestMap, block_count + 2);
  const Address map = allocate(map_size * kWord, kWord);
  const Address first_slot = map + ((map_size - block_count) / 2 * kWord);
  store_word(container + layout.first - kMapBefore, map);
  store_word(container + layout.first - kMapSizeBefore, map_size);

  std::vector<Block> blocks;
  for (std::uint64_t i = 0; i < block_count; ++i) {
    const Address memory = allocate(length * element.size, element.alignment);
    store_word(first_slot + (i * kWord), memory);
    const std::uint64_t from = i == 0 ? skip : 0;
    const std::uint64_t to = std::min(length, skip + count - (i * length));
    const Address begin = memory + (from * element.size);
    if (to > from) blocks.push_back({begin, begin, to - from});
  }
  for (const auto& [iterator, index] : {std::pair(layout.first, skip), std::pair(layout.second, skip + count)}) {
    const Address slot = first_slot + (index / length * kWord);
    store_word(container + iterator, load_word(slot) + (index % length * element.size));
    store_word(container + iterator + kBlockBegin, load_word(slot));
    store_word(container + iterator + kBlockEnd, load_word(slot) + (length * element.size));
    store_word(container + iterator + kMapSlot, slot);
  }
  return blocks;
}

void deque_allocations(const ContainerLayout& layout, Address container, std::vector<Address>& blocks, Address& map) {
  map = load_word(container + layout.first - kMapBefore);
  if (map == 0) return;
  const Address last = load_word(container + layout.second + kMapSlot);
  for (Address slot = load_word(container + layout.first + kMapSlot); slot <= last; slot += kWord) {
    blocks.push_back(load_word(slot));
  }
}

HashTable hash_table_of(const ContainerLayout& layout, Address container) {
  const Address header = container + layout.first;
  return {load_word(header - kBucketCountBefore), load<std::uint32_t>(header + kLoadFactor),
          load_word(header + kNextResize)};
}

Address bucket_array(const ContainerLayout& layout, Address container) {
  const Address header = container + layout.first;
  const Address buckets = load_word(header - kBucketsBefore);
  return buckets == header + kSingleBucket ? 0 : buckets;
}

std::size_t hash_offset(ElementLayout element) {
  return align_up(element_offset(Storage::hash, element) + element.size, kWord);
}

NodeBuilder::NodeBuilder(const ContainerLayout& layout, Address container, ElementLayout element,
                         const HashTable& table)
    : layout_(layout),
      header_(container + layout.first),
      element_offset_(element_offset(layout.storage, element)),
      hash_offset_(layout.cached_hashes ? hash_offset(element) : 0),
      node_size_(align_up(layout.cached_hashes ? hash_offset_ + kWord : element_offset_ + element.size,
                          std::max(element.alignment, kWord))),
      alignment_(element.alignment),
      bucket_count_(table.bucket_count) {
  if (layout.storage == Storage::hash) {
    buckets_ = bucket_count_ == 1 ? header_ + kSingleBucket : allocate(bucket_count_ * kWord, kWord);
    store_word(header_ - kBucketsBefore, buckets_);
    store_word(header_ - kBucketCountBefore, bucket_count_);
    store_word(header_ + kLoadFactor, table.max_load_factor);
    store_word(header_ + kNextResize, table.next_resize);
    store_word(header_ + kSingleBucket, 0);
  }
  clear();
}

void NodeBuilder::clear() {
  last_ = header_;
  latest_bucket_ = 0;
  zero(header_, link_bytes(layout_.storage) + (layout_.storage == Storage::forward_list ? 0 : kWord));
  if (layout_.storage == Storage::hash) zero(buckets_, bucket_count_ * kWord);
  if (layout_.storage == Storage::tree) tree_node(header_)->_M_left = tree_node(header_)->_M_right = tree_node(header_);
  if (layout_.storage == Storage::list) {
    store_word(header_, header_);
    store_word(header_ + kWord, header_);
  }
}

Block NodeBuilder::append(std::uint64_t hash) {
  const Address node = allocate(node_size_, alignment_);
  link(node, hash);
  return {node, node + element_offset_, 1};
}

void NodeBuilder::link(Address node, std::uint64_t hash) {
  if (layout_.storage == Storage::tree) {
    std::_Rb_tree_insert_and_rebalance(last_ == header_, tree_node(node), tree_node(last_), *tree_node(header_));
  } else {
    store_word(node, layout_.storage == Storage::list ? header_ : 0);
    store_word(last_, node);
  }
  if (layout_.storage == Storage::list) {
    store_word(node + kWord, last_);
    store_word(header_ + kWord, node);
  } else if (layout_.storage == Storage::hash) {
    if (hash_offset_ != 0) store_word(node + hash_offset_, hash);
    // A bucket's nodes come in a row, so nothing has to wait for the bucket to be read.
    const Address bucket = buckets_ + (hash % bucket_count_ * kWord);
    if (std::exchange(latest_bucket_, bucket) != bucket) store_word(bucket, last_);
  }
  last_ = node;
  if (layout_.storage == Storage::forward_list) return;
  const Address count = header_ + link_bytes(layout_.storage);
  store_word(count, load_word(count) + 1);
}

void NodeBuilder::reorder(std::size_t key_offset, bool descending) {
  const bool hashed = layout_.storage == Storage::hash;
  std::vector<std::pair<Address, Address>> nodes;  // Each key, which is its own hash, and its node.
  for (Address node = hashed ? load_word(header_) : address_of(tree_node(header_)->_M_left);
       node != (hashed ? 0 : header_);
       node = hashed ? load_word(node) : address_of(std::_Rb_tree_increment(tree_node(node)))) {
    nodes.emplace_back(load_word(node + element_offset_ + key_offset), node);
  }
  std::ranges::stable_sort(nodes, {}, [&](const std::pair<Address, Address>& entry) {
    return std::pair(hashed ? entry.first % bucket_count_ : 0, descending ? ~entry.first : entry.first);
  });
  clear();
  for (const auto& [key, node] : nodes) link(node, key);
}

void build_control_block(Address block, Address vtable) {
  store_word(block, vtable);
  store<std::int32_t>(block + kWord, 0);
  store<std::int32_t>(block + kWord + sizeof(std::int32_t), 1);  // The owners together count as one weak pointer.
}

void add_owner(Address block, bool weak) {
  const Address count = block + kWord + (weak ? sizeof(std::int32_t) : 0);
  store(count, load<std::int32_t>(count) + 1);
}

void drop_owner(Address block, bool weak) {
  auto* counted = static_cast<std::_Sp_counted_base<>*>(storage_at(block));
  if (weak) return counted->_M_weak_release();
  counted->_M_release();
}

}  // namespace shipscan::abi
