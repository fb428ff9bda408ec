// Abseil's containers. Like libraries.hpp, it is read at each inclusion.
#include <shipscan/detail/containers.hpp>

// clang-format off
#if defined(ABSL_CONTAINER_FLAT_HASH_MAP_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_FLAT_HASH_MAP_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_FLAT_HASH_MAP_H
SHIPSCAN_DETAIL_HASH_MAP(SHIPSCAN_DETAIL_WATCH, absl::flat_hash_map)
#endif
#if defined(ABSL_CONTAINER_NODE_HASH_MAP_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_NODE_HASH_MAP_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_NODE_HASH_MAP_H
SHIPSCAN_DETAIL_HASH_MAP(SHIPSCAN_DETAIL_WATCH, absl::node_hash_map)
#endif
#if defined(ABSL_CONTAINER_FLAT_HASH_SET_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_FLAT_HASH_SET_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_FLAT_HASH_SET_H
SHIPSCAN_DETAIL_HASH_SET(SHIPSCAN_DETAIL_WATCH, absl::flat_hash_set)
#endif
#if defined(ABSL_CONTAINER_NODE_HASH_SET_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_NODE_HASH_SET_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_NODE_HASH_SET_H
SHIPSCAN_DETAIL_HASH_SET(SHIPSCAN_DETAIL_WATCH, absl::node_hash_set)
#endif
#if defined(ABSL_CONTAINER_BTREE_MAP_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_BTREE_MAP_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_BTREE_MAP_H
SHIPSCAN_DETAIL_SORTED_MAP(SHIPSCAN_DETAIL_WATCH, absl::btree_map)
SHIPSCAN_DETAIL_SORTED_MAP(SHIPSCAN_DETAIL_WATCH, absl::btree_multimap)
#endif
#if defined(ABSL_CONTAINER_BTREE_SET_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_BTREE_SET_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_BTREE_SET_H
SHIPSCAN_DETAIL_SORTED_SET(SHIPSCAN_DETAIL_WATCH, absl::btree_set)
SHIPSCAN_DETAIL_SORTED_SET(SHIPSCAN_DETAIL_WATCH, absl::btree_multiset)
#endif
#if defined(ABSL_CONTAINER_INLINED_VECTOR_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_INLINED_VECTOR_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_INLINED_VECTOR_H
SHIPSCAN_DETAIL_SMALL_SEQUENCE(SHIPSCAN_DETAIL_WATCH, absl::InlinedVector)
#endif
#if defined(ABSL_CONTAINER_FIXED_ARRAY_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_FIXED_ARRAY_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_CONTAINER_FIXED_ARRAY_H
SHIPSCAN_DETAIL_SMALL_SEQUENCE(SHIPSCAN_DETAIL_WATCH, absl::FixedArray)
#endif
// clang-format on

#if defined(ABSL_STRINGS_CORD_H_) && !defined(SHIPSCAN_DETAIL_SEEN_ABSL_STRINGS_CORD_H)
#define SHIPSCAN_DETAIL_SEEN_ABSL_STRINGS_CORD_H
#include <shipscan/codec.hpp>
#include <string>

namespace shipscan::detail {

struct CordCodec {
  static std::string save(const absl::Cord& cord) { return std::string(cord); }
  // The constructor that takes the string itself is a template, whose symbol GCC and Clang name differently.
  static absl::Cord load(const std::string& text) { return absl::Cord(absl::string_view(text)); }
};
static_assert(!register_and_refuse<SupportCodec<absl::Cord, CordCodec>>());

}  // namespace shipscan::detail
#endif
