// How libstdc++ arranges the memory behind its containers and type-erasing wrappers. Where a container keeps its own
// pointers comes from the debug info; what they lead to is fixed by the library's ABI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "host/memory_probe.hpp"
#include "native/abi/allocation.hpp"
#include "native/abi/memory.hpp"

namespace shipscan::abi {

/// Each comment gives the members that ContainerLayout's `first` and `second` locate.
enum class Storage : std::uint8_t {
  vector,        ///< begin, end
  counted,       ///< data, length: strings, views, valarray
  fixed,         ///< data; `second` is the length itself
  bits,          ///< begin and end iterators of a vector<bool>
  deque,         ///< begin and end iterators
  list,          ///< the header node
  forward_list,  ///< the header node
  tree,          ///< the header node
  hash,          ///< the node before the first
  matrix,        ///< data, and one dimension: Eigen's
};

struct ContainerLayout {
  Storage storage{};
  std::size_t first = 0;
  std::size_t second = 0;
  bool cached_hashes = false;  ///< Each node of a hash table keeps its hash, behind its element.
  std::size_t third = 0;       ///< A matrix's other dimension, unless that is the constant `factor`.
  std::uint64_t factor = 1;
  Allocator allocator = Allocator::standard;
};

/// The bytes in front of the element in a node.
[[nodiscard]] std::size_t link_bytes(Storage storage);

/// How many elements a deque keeps in one block.
[[nodiscard]] std::size_t deque_block_length(std::size_t element_size);

/// Adjacent elements. In a node, the links lie between `begin` and `elements`.
struct Block {
  Address begin = 0;
  Address elements = 0;
  std::uint64_t count = 0;
};

/// Goes through a container's blocks in order. Whatever the memory holds, it reads nothing unprobed and it ends.
class BlockCursor {
 public:
  /// The container object itself must be readable.
  BlockCursor(const ContainerLayout& layout, Address container, std::size_t element_size, std::size_t alignment);

  [[nodiscard]] static bool is_empty(const ContainerLayout& layout, Address container);

  /// All the nodes, as node_order() gave them, which it then fetches ahead. They must outlive the cursor.
  void expect(std::span<const Address> nodes) { expected_ = nodes; }
  [[nodiscard]] std::span<const Address> expected() const { return expected_; }

  /// One of those that is soon to come, or 0.
  [[nodiscard]] Address upcoming() const {
    constexpr std::size_t kNodesAhead = 16;
    return steps_ + kNodesAhead < expected_.size() ? expected_[steps_ + kNodesAhead] : 0;
  }

  /// The next block, whose elements are yet to be probed. Nothing at the end, or at damage.
  [[nodiscard]] std::optional<Block> next(host::MemoryProbe& memory);

  [[nodiscard]] Address container() const { return container_; }
  [[nodiscard]] std::size_t element_offset() const { return element_offset_; }  ///< In a node.

  /// Where the container's pointers stopped making sense, if they did.
  [[nodiscard]] std::optional<Address> damage() const { return damage_; }

 private:
  std::optional<Block> whole_buffer();
  std::optional<Block> next_deque_block(host::MemoryProbe& memory);
  std::optional<Block> next_node(host::MemoryProbe& memory);
  std::optional<Block> between(Address begin, Address end);
  std::optional<Address> tree_successor(host::MemoryProbe& memory) const;
  std::nullopt_t fail(Address at);

  ContainerLayout layout_;
  Address container_;
  std::size_t element_size_;
  std::size_t links_;           // The bytes of a node's links,
  std::size_t element_offset_;  // and where its element lies.
  std::span<const Address> expected_;
  Address position_ = 0;  // The latest node, or a deque's latest map slot.
  Address landmark_ = 0;  // An earlier node; meeting it again means that the links form a loop.
  std::uint64_t steps_ = 0;
  bool done_ = false;
  std::optional<Address> damage_;
};

/// Whether a container of this kind owns one buffer, which has all of its elements.
[[nodiscard]] constexpr bool owns_one_buffer(Storage storage) {
  return storage == Storage::vector || storage == Storage::counted || storage == Storage::bits ||
         storage == Storage::matrix;
}

/// The room that a vector has reserved behind its elements. 0 for any other container.
[[nodiscard]] inline std::uint64_t spare_bytes(const ContainerLayout& layout, Address container) {
  const Address end = container + layout.second;
  return layout.storage == Storage::vector ? load_word(end + kWord) - load_word(end) : 0;
}

/// The number of elements in a std::map, a std::unordered_map or one of their kin.
[[nodiscard]] std::uint64_t associative_size(const ContainerLayout& layout, Address container);

/// The number of elements in a std::vector<bool>.
[[nodiscard]] std::uint64_t bit_count(const ContainerLayout& layout, Address container);

/// A shared pointer's control block starts with its virtual-table pointer and two counts.
inline constexpr std::size_t kControlBlockHeader = 2 * kWord;
[[nodiscard]] inline std::int32_t use_count(Address block) { return load<std::int32_t>(block + kWord); }
[[nodiscard]] inline bool has_one_holder(Address block) {
  return use_count(block) == 1 && load<std::int32_t>(block + kWord + sizeof(std::int32_t)) == 1;
}

/// The callable inside a std::function, or the value inside a std::any. These call `manager`, which the caller has
/// found in the debug info to be the library's own.
[[nodiscard]] Address function_target(Address manager, Address function);
[[nodiscard]] Address any_target(Address manager, Address any);
void destroy_function_target(Address manager, Address function);
void destroy_any_target(Address manager, Address any);

}  // namespace shipscan::abi
