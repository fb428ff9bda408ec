#include "native/abi/libstdcxx.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace shipscan::abi {
namespace {

// A deque's iterator.
constexpr std::size_t kCurrent = 0;
constexpr std::size_t kSlot = 3 * kWord;
constexpr std::size_t kDequeBlockBytes = 512;

// A red-black tree's node.
constexpr std::size_t kParent = kWord;
constexpr std::size_t kLeft = 2 * kWord;
constexpr std::size_t kRight = 3 * kWord;
constexpr std::size_t kTreeLinks = 4 * kWord;
constexpr int kTallestTree = 128;

// The link that follows the last node.
Address end_node(Storage storage, Address header) {
  return storage == Storage::list || storage == Storage::tree ? header : 0;
}

}  // namespace

std::size_t link_bytes(Storage storage) {
  if (storage == Storage::tree) return kTreeLinks;
  return storage == Storage::list ? 2 * kWord : kWord;
}

std::size_t deque_block_length(std::size_t element_size) {
  return std::max<std::size_t>(kDequeBlockBytes / element_size, 1);
}

BlockCursor::BlockCursor(const ContainerLayout& layout, Address container, std::size_t element_size,
                         std::size_t alignment)
    : layout_(layout),
      container_(container),
      element_size_(std::max<std::size_t>(element_size, 1)),
      links_(link_bytes(layout.storage)),
      element_offset_(align_up(links_, alignment)) {}

bool BlockCursor::is_empty(const ContainerLayout& layout, Address container) {
  const Address first = container + layout.first;
  switch (layout.storage) {
    case Storage::counted:
      return load_word(container + layout.second) == 0;
    case Storage::fixed:
      return layout.second == 0;
    case Storage::matrix:
      return load_word(first) == 0;
    case Storage::bits:
      return bit_count(layout, container) == 0;
    case Storage::vector:
    case Storage::deque:
      return load_word(first) == load_word(container + layout.second);
    case Storage::tree:
      return load_word(first + kParent) == 0;
    default:
      return load_word(first) == end_node(layout.storage, first);
  }
}

std::optional<Block> BlockCursor::next(host::MemoryProbe& memory) {
  if (done_) return std::nullopt;
  switch (layout_.storage) {
    case Storage::vector:
    case Storage::counted:
    case Storage::fixed:
    case Storage::bits:
    case Storage::matrix:
      done_ = true;
      return whole_buffer();
    case Storage::deque:
      return next_deque_block(memory);
    default:
      return next_node(memory);
  }
}

std::nullopt_t BlockCursor::fail(Address at) {
  done_ = true;
  damage_ = at;
  return std::nullopt;
}

std::optional<Block> BlockCursor::between(Address begin, Address end) {
  if (end < begin || (end - begin) % element_size_ != 0) return fail(begin);
  return Block{begin, begin, (end - begin) / element_size_};
}

std::optional<Block> BlockCursor::whole_buffer() {
  const Address data = load_word(container_ + layout_.first);
  if (layout_.storage == Storage::vector) return between(data, load_word(container_ + layout_.second));
  std::uint64_t count = layout_.second;
  if (layout_.storage == Storage::counted) count = load_word(container_ + layout_.second);
  if (layout_.storage == Storage::bits) count = (bit_count(layout_, container_) + 7) / 8;
  if (layout_.storage == Storage::matrix) {
    const std::uint64_t other = layout_.third != 0 ? load_word(container_ + layout_.third) : layout_.factor;
    if (__builtin_mul_overflow(load_word(container_ + layout_.second), other, &count)) return fail(data);
  }
  if (count > (UINTPTR_MAX - data) / element_size_) return fail(data);
  return Block{data, data, count};
}

std::optional<Block> BlockCursor::next_deque_block(host::MemoryProbe& memory) {
  const Address start = container_ + layout_.first;
  const Address finish = container_ + layout_.second;
  const bool first = steps_++ == 0;
  position_ = first ? load_word(start + kSlot) : position_ + kWord;
  const Address last_slot = load_word(finish + kSlot);
  if (position_ > last_slot || !memory.readable(position_, kWord)) return fail(position_);

  const Address block = load_word(position_);
  const Address block_end = block + (deque_block_length(element_size_) * element_size_);
  done_ = position_ == last_slot;
  const Address begin = first ? load_word(start + kCurrent) : block;
  const Address end = done_ ? load_word(finish + kCurrent) : block_end;
  return begin < block || end > block_end ? fail(block) : between(begin, end);
}

std::optional<Block> BlockCursor::next_node(host::MemoryProbe& memory) {
  const Address header = container_ + layout_.first;
  std::optional<Address> node;
  if (layout_.storage == Storage::tree) {
    node = steps_ == 0 ? load_word(header + kLeft) : tree_successor(memory);
  } else {
    node = load_word(steps_ == 0 ? header : position_);
  }
  if (!node) return fail(position_);
  if (*node == end_node(layout_.storage, header)) {
    done_ = true;
    return std::nullopt;
  }
  if (const Address soon = upcoming()) {
    prefetch(soon);
    prefetch(soon + element_offset_ + element_size_);
  }
  if (*node == landmark_ || *node % kWord != 0 || !memory.readable(*node, links_)) return fail(*node);
  if (std::has_single_bit(++steps_)) landmark_ = *node;
  position_ = *node;
  return Block{*node, *node + element_offset_, 1};
}

std::optional<Address> BlockCursor::tree_successor(host::MemoryProbe& memory) const {
  const Address header = container_ + layout_.first;
  if (position_ == load_word(header + kRight)) return header;
  const bool down = load_word(position_ + kRight) != 0;
  Address from = position_;
  Address node = load_word(position_ + (down ? kRight : kParent));
  for (int level = 0; level < kTallestTree && memory.readable(node, kTreeLinks); ++level) {
    if (down ? load_word(node + kLeft) == 0 : load_word(node + kRight) != from) return node;
    from = node;
    node = load_word(node + (down ? kLeft : kParent));
  }
  return std::nullopt;
}

std::uint64_t associative_size(const ContainerLayout& layout, Address container) {
  return load_word(container + layout.first + link_bytes(layout.storage));
}

std::uint64_t bit_count(const ContainerLayout& layout, Address container) {
  const Address bytes = load_word(container + layout.second) - load_word(container + layout.first);
  return (bytes * 8) + load<unsigned>(container + layout.second + kWord);
}

// The managers' parameter types are private to the library, so their signatures are repeated with stand-ins.
#ifdef __clang__
#define SHIPSCAN_CALLS_STAND_IN [[clang::no_sanitize("function")]]
#else
#define SHIPSCAN_CALLS_STAND_IN
#endif

SHIPSCAN_CALLS_STAND_IN Address function_target(Address manager, Address function) {
  constexpr int kGetFunctorPointer = 1;
  std::array<Address, 2> result{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reinterpret_cast<bool (*)(void*, const void*, int)>(manager)(result.data(), pointer_to<void>(function),
                                                               kGetFunctorPointer);
  return result[0];
}

SHIPSCAN_CALLS_STAND_IN Address any_target(Address manager, Address any) {
  constexpr int kAccess = 0;
  Address result = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reinterpret_cast<void (*)(int, const void*, void*)>(manager)(kAccess, pointer_to<void>(any), &result);
  return result;
}

SHIPSCAN_CALLS_STAND_IN void destroy_function_target(Address manager, Address function) {
  constexpr int kDestroyFunctor = 3;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reinterpret_cast<bool (*)(void*, const void*, int)>(manager)(storage_at(function), storage_at(function),
                                                               kDestroyFunctor);
}

SHIPSCAN_CALLS_STAND_IN void destroy_any_target(Address manager, Address any) {
  constexpr int kDestroy = 3;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reinterpret_cast<void (*)(int, const void*, void*)>(manager)(kDestroy, storage_at(any), nullptr);
}

}  // namespace shipscan::abi
