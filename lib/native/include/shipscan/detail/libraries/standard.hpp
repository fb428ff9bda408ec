// Standard containers with an allocator other than std::allocator. With that one, the debug info is enough.
#pragma once

#include <shipscan/detail/containers.hpp>

#include <deque>
#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace shipscan::detail {

template <typename Allocator>
inline constexpr bool kIsOtherAllocator = true;
template <typename T>
inline constexpr bool kIsOtherAllocator<std::allocator<T>> = false;

// A vector<bool> has no elements to point at.
template <typename Allocator>
struct SupportSequence<std::vector<bool, Allocator>> {
  static void add() {}
};

}  // namespace shipscan::detail

// clang-format off
#define SHIPSCAN_DETAIL_WATCH_ALLOCATOR(parameters, type, ...)                                                  \
  template <SHIPSCAN_DETAIL_BARE parameters>                                                                    \
    requires(::shipscan::detail::kIsOtherAllocator<A> && ::shipscan::detail::register_and_refuse<__VA_ARGS__>()) \
  class SHIPSCAN_DETAIL_BARE type;

// NOLINTBEGIN(bugprone-std-namespace-modification): none of these specializations is ever chosen
SHIPSCAN_DETAIL_SEQUENCE(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::vector)
SHIPSCAN_DETAIL_SEQUENCE(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::deque)
SHIPSCAN_DETAIL_SEQUENCE(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::list)
SHIPSCAN_DETAIL_STRING(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::basic_string)
SHIPSCAN_DETAIL_SORTED_SET(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::set)
SHIPSCAN_DETAIL_SORTED_SET(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::multiset)
SHIPSCAN_DETAIL_SORTED_MAP(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::map)
SHIPSCAN_DETAIL_SORTED_MAP(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::multimap)
SHIPSCAN_DETAIL_HASH_SET(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::unordered_set)
SHIPSCAN_DETAIL_HASH_SET(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::unordered_multiset)
SHIPSCAN_DETAIL_HASH_MAP(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::unordered_map)
SHIPSCAN_DETAIL_HASH_MAP(SHIPSCAN_DETAIL_WATCH_ALLOCATOR, std::unordered_multimap)
// NOLINTEND(bugprone-std-namespace-modification)
// clang-format on
