// Access to containers that follow the standard's requirements, through their twins. Not part of the public interface.
#pragma once

#include <shipscan/detail/collection.hpp>
#include <shipscan/detail/twins.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace shipscan::detail {

template <typename Container>
bool list_one_by_one(const Container& container, const BlockSink& sink) {
  auto element = container.begin();
  for (std::size_t left = container.size(); left > 0; --left, ++element) {
    if (element == container.end() || !sink(std::addressof(*element), 1)) return false;
  }
  return true;
}

template <typename Twin>
struct SequenceAccess {
  using Type = Twin;
  using Element = typename Twin::value_type;
  static constexpr bool kContiguous = requires(const Twin& twin) { twin.data(); };
  static constexpr Collection::Kind kKind = kContiguous ? Collection::Kind::buffer : Collection::Kind::sequence;

  static bool list(const Twin& twin, const BlockSink& sink) {
    if constexpr (kContiguous) {
      return sink(twin.data(), twin.size());
    } else {
      return list_one_by_one(twin, sink);
    }
  }

  static void construct(void* object, std::size_t count) { ::new (object) Twin(count, Element()); }
};

template <typename Twin>
struct KeyedAccess {
  using Type = Twin;
  using Element = typename Twin::value_type;
  using Key = typename Twin::key_type;
  static constexpr bool kIsMap = requires { typename Twin::mapped_type; };
  static constexpr bool kIsHashed = requires { typename Twin::hasher; };
  static constexpr Collection::Kind kKind = kIsMap ? Collection::Kind::map : Collection::Kind::set;

  static bool list(const Twin& twin, const BlockSink& sink) { return list_one_by_one(twin, sink); }

  // A hash table with enough room moves no element. The others keep the sender's order.
  static void insert(void* object, std::size_t count, void* keys, void** elements) {
    Twin& twin = *::new (object) Twin();
    const auto address = [](const Element& element) {
      return const_cast<void*>(static_cast<const void*>(std::addressof(element)));
    };
    if constexpr (requires { twin.reserve(count); }) twin.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      auto* key = reinterpret_cast<Key*>(static_cast<char*>(keys) + (i * sizeof(Element)));
      auto place = twin.end();
      if constexpr (kIsMap) {
        place = twin.emplace_hint(place, std::move(*key), typename Twin::mapped_type());
      } else {
        place = twin.emplace_hint(place, std::move(*key));
      }
      elements[i] = address(*place);
      std::destroy_at(key);
      if (twin.size() != i + 1 || (!kIsHashed && ++place != twin.end())) {
        fail("shipscan: a container's keys compare in another way than they did on the sender");
      }
    }
    if constexpr (!kIsHashed) {
      for (const Element& element : twin) *elements++ = address(element);
    }
  }
};

/// `With` is the container with another element and another allocator.
template <typename T, typename Allocator, template <typename...> typename With,
          template <typename> typename Access = SequenceAccess>
void support_sequence() {
  if constexpr (!kIsCell<T> && kIsComplete<T>) {
    if constexpr (is_stateless_allocator<Allocator>()) {
      using Twin = With<CellFor<T>, typename AllocatorOfTwin<Allocator, CellFor<T>, T>::Type>;
      support_collection<With<T, Allocator>, T, Access<Twin>>();
    }
  }
}

/// For templates whose parameters are the element, the allocator and any options.
template <typename Container>
struct SupportSequence;
template <template <typename...> typename Template, typename T, typename Allocator, typename... Options>
struct SupportSequence<Template<T, Allocator, Options...>> {
  template <typename Element, typename Other>
  using With = Template<Element, Other, Options...>;
  static void add() { support_sequence<T, Allocator, With>(); }
};

/// For those with a capacity after the element.
template <typename Container>
struct SupportSmallSequence;
template <template <typename, std::size_t, typename...> typename Template, typename T, std::size_t N,
          typename Allocator, typename... Options>
struct SupportSmallSequence<Template<T, N, Allocator, Options...>> {
  template <typename Element, typename Other>
  using With = Template<Element, N, Other, Options...>;
  static void add() { support_sequence<T, Allocator, With>(); }
};

/// Its characters are numbers, so it is its own twin.
template <typename String, typename Allocator>
struct SupportString {
  static void add() {
    using Char = typename String::value_type;
    if constexpr (is_stateless_allocator<Allocator>()) support_collection<String, Char, SequenceAccess<String>>();
  }
};

template <typename Set, typename Allocator, typename... Functors>
struct SupportSet {
  static void add() {
    using Key = typename Set::key_type;
    if constexpr (can_insert_keys<Key, Allocator, Functors...>()) support_collection<Set, Key, KeyedAccess<Set>>();
  }
};

/// `Template` takes the key, the value, the functors and the allocator.
template <template <typename...> typename Template, typename Key, typename Value, typename Allocator,
          typename... Functors>
struct SupportMap {
  static void add() {
    if constexpr (!kIsCell<Value> && kIsComplete<Value> && std::is_object_v<Value>) {
      if constexpr (can_insert_keys<Key, Allocator, Functors...>()) {
        using Map = Template<Key, Value, Functors..., Allocator>;
        using Element = typename Map::value_type;
        using Pair = std::pair<typename Element::first_type, CellFor<Value>>;
        using Twin = Template<Key, CellFor<Value>, Functors..., typename AllocatorOfTwin<Allocator, Pair, Value>::Type>;
        support_collection<Map, Element, KeyedAccess<Twin>>();
      }
    }
  }
};

}  // namespace shipscan::detail

// The usual lists of parameters. `when` is SHIPSCAN_DETAIL_WATCH, or a macro that takes the same.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a template
#define SHIPSCAN_DETAIL_SEQUENCE(when, name) \
  when((typename T, typename A), (name<T, A>), ::shipscan::detail::SupportSequence<name<T, A>>)
#define SHIPSCAN_DETAIL_SMALL_SEQUENCE(when, name) \
  when((typename T, std::size_t N, typename A), (name<T, N, A>), ::shipscan::detail::SupportSmallSequence<name<T, N, A>>)
#define SHIPSCAN_DETAIL_STRING(when, name) \
  when((typename C, typename T, typename A), (name<C, T, A>), ::shipscan::detail::SupportString<name<C, T, A>, A>)
#define SHIPSCAN_DETAIL_SORTED_SET(when, name) \
  when((typename K, typename C, typename A), (name<K, C, A>), ::shipscan::detail::SupportSet<name<K, C, A>, A, C>)
#define SHIPSCAN_DETAIL_SORTED_MAP(when, name) \
  when((typename K, typename V, typename C, typename A), (name<K, V, C, A>), ::shipscan::detail::SupportMap<name, K, V, A, C>)
#define SHIPSCAN_DETAIL_HASH_SET(when, name) \
  when((typename K, typename H, typename E, typename A), (name<K, H, E, A>), ::shipscan::detail::SupportSet<name<K, H, E, A>, A, H, E>)
#define SHIPSCAN_DETAIL_HASH_MAP(when, name) \
  when((typename K, typename V, typename H, typename E, typename A), (name<K, V, H, E, A>), ::shipscan::detail::SupportMap<name, K, V, A, H, E>)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
