// Allocates as new-expressions and std::allocator do, so that ordinary code can free the memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

#include "native/abi/memory.hpp"

namespace shipscan::abi {

inline constexpr std::size_t kDefaultAlignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

[[nodiscard]] inline Address allocate(std::size_t size, std::size_t alignment) {
  return address_of(alignment > kDefaultAlignment ? ::operator new(size, std::align_val_t{alignment})
                                                  : ::operator new(size));
}

inline void release(Address memory, std::size_t alignment) {
  if (alignment > kDefaultAlignment) return ::operator delete(storage_at(memory), std::align_val_t{alignment});
  ::operator delete(storage_at(memory));
}

/// Whose memory a buffer must be in.
enum class Allocator : std::uint8_t { standard, malloc, eigen };

/// Eigen's is known only once the user's code has handed it over.
[[nodiscard]] bool can_allocate(Allocator allocator);
[[nodiscard]] Address allocate_with(Allocator allocator, std::size_t size, std::size_t alignment);
void release_with(Allocator allocator, Address memory, std::size_t alignment);

/// What `new T[n]` puts before the elements if `T` has a destructor. Its last word is the count.
[[nodiscard]] constexpr std::size_t array_cookie(std::size_t alignment) { return std::max(alignment, kWord); }

[[nodiscard]] inline Address allocate_array(std::size_t size, std::size_t alignment) {
  return address_of(alignment > kDefaultAlignment ? ::operator new[](size, std::align_val_t{alignment})
                                                  : ::operator new[](size));
}

inline void release_array(Address memory, std::size_t alignment) {
  if (alignment > kDefaultAlignment) return ::operator delete[](storage_at(memory), std::align_val_t{alignment});
  ::operator delete[](storage_at(memory));
}

}  // namespace shipscan::abi
