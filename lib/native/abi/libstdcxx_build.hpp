// Builds libstdc++'s containers in raw memory, without their templates. Each function takes the address of a container
// that has not been constructed, and leaves the elements for the caller to construct.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "native/abi/allocation.hpp"
#include "native/abi/libstdcxx.hpp"
#include "native/abi/memory.hpp"

namespace shipscan::abi {

struct ElementLayout {
  std::size_t size;
  std::size_t alignment;
};

inline constexpr std::size_t kLocalStringBytes = 16;

[[nodiscard]] inline Address local_text(Address string) { return string + (2 * kWord); }

/// Gives the address of the text, with its terminator in place. Short text goes inside the string unless `on_heap`.
[[nodiscard]] inline Address build_string(Address string, std::uint64_t length, std::size_t unit, bool on_heap,
                                          std::uint64_t spare = 0) {
  Address text = local_text(string);
  if (on_heap) {
    // The library takes for granted that text on the heap has more room than text in place.
    const std::uint64_t capacity = std::max<std::uint64_t>(length + spare, kLocalStringBytes);
    text = allocate((capacity + 1) * unit, unit);
    store_word(local_text(string), capacity);
  }
  store_word(string, text);
  store_word(string + kWord, length);
  for (std::size_t i = 0; i < unit; ++i) store<char>(text + (length * unit) + i, 0);
  return text;
}

/// For a vector, a valarray, a matrix or, with `count` in bits, a vector<bool>. Only a vector gets `spare` room. Gives
/// 0 if it has no memory.
[[nodiscard]] Address build_buffer(const ContainerLayout& layout, Address container, std::uint64_t count,
                                   ElementLayout element, std::uint64_t spare = 0);

/// Where a deque's first element lies in its block, in elements.
[[nodiscard]] std::uint64_t deque_skip(const ContainerLayout& layout, Address container, std::size_t element_size);

[[nodiscard]] std::vector<Block> build_deque(const ContainerLayout& layout, Address container, std::uint64_t count,
                                             std::uint64_t skip, ElementLayout element);

/// The blocks and the map of a deque.
void deque_allocations(const ContainerLayout& layout, Address container, std::vector<Address>& blocks, Address& map);

/// The state of a hash table that does not follow from its elements.
struct HashTable {
  std::uint64_t bucket_count;
  std::uint64_t max_load_factor;  ///< The bits of a float.
  std::uint64_t next_resize;
};

[[nodiscard]] HashTable hash_table_of(const ContainerLayout& layout, Address container);

/// The array of buckets, each of which holds the node before its first. 0 if the only one is inside the table.
[[nodiscard]] Address bucket_array(const ContainerLayout& layout, Address container);

/// Where a hash table's node keeps its hash, if it does.
[[nodiscard]] std::size_t hash_offset(ElementLayout element);

/// Builds a list, a forward_list, a tree or a hash table, node by node in their order. No functor is called.
class NodeBuilder {
 public:
  NodeBuilder(const ContainerLayout& layout, Address container, ElementLayout element, const HashTable& table = {});

  /// `hash` is what NodeHashes gave.
  [[nodiscard]] Block append(std::uint64_t hash);

  /// Sorts or rehashes a finished container whose keys are, or hold at `key_offset`, bare addresses.
  void reorder(std::size_t key_offset, bool descending);

 private:
  void clear();
  void link(Address node, std::uint64_t hash);

  ContainerLayout layout_;
  Address header_;
  std::size_t element_offset_;
  std::size_t hash_offset_;
  std::size_t node_size_;
  std::size_t alignment_;
  Address last_ = 0;
  Address buckets_ = 0;
  Address latest_bucket_ = 0;
  std::uint64_t bucket_count_;
};

/// Starts a control block with no owner, and adds one.
void build_control_block(Address block, Address vtable);
void add_owner(Address block, bool weak);

/// Gives one owner up, as a smart pointer's destructor does.
void drop_owner(Address block, bool weak);

}  // namespace shipscan::abi
