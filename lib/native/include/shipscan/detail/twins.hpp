// Access to a container is compiled for every instance of a watched template, shipped or not, so it must compile for
// all of them: with elements that cannot be copied, moved or, in this file, even destroyed. So it works on a twin of
// the container, whose elements are cells of the same size and alignment. Only keys keep their type, and only those
// that are known to be harmless. Not part of the public interface.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace shipscan::detail {

template <std::size_t Size, std::size_t Alignment>
struct alignas(Alignment) Cell {
  std::array<unsigned char, Size> bytes;
};

template <typename T>
inline constexpr bool kIsCell = false;
template <std::size_t Size, std::size_t Alignment>
inline constexpr bool kIsCell<Cell<Size, Alignment>> = true;

// NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer
template <typename T>
using CellFor = std::conditional_t<std::is_arithmetic_v<T>, T, Cell<sizeof(T), alignof(T)>>;

template <typename T>
inline constexpr bool kIsComplete = requires { sizeof(T); };
// NOLINTEND(bugprone-sizeof-expression)

// ---- Allocators

/// The receiver makes its own, so it must have no state.
template <typename T>
constexpr bool is_stateless() {
  if constexpr (kIsComplete<T>) {
    return std::is_empty_v<T> && std::is_default_constructible_v<T>;
  } else {
    return false;
  }
}

/// Boost writes `void` for its default.
template <typename Allocator>
constexpr bool is_stateless_allocator() {
  if constexpr (std::is_void_v<Allocator>) {
    return true;
  } else if constexpr (is_stateless<Allocator>() && requires(Allocator allocator) { allocator.allocate(1); }) {
    using Traits = std::allocator_traits<Allocator>;
    return Traits::is_always_equal::value && std::is_pointer_v<typename Traits::pointer>;
  } else {
    return false;
  }
}

/// What the real container allocates where its twin allocates a `Part`: an element, a node, or an array of pointers.
template <typename Part, typename T>
struct RealPart {
  using Type = std::conditional_t<kIsCell<Part>, T, Part>;
};
template <typename Part, typename T>
struct RealPart<Part*, T> {
  using Type = typename RealPart<Part, T>::Type*;
};
template <template <typename...> typename Template, typename... Parts, typename T>
struct RealPart<Template<Parts...>, T> {
  using Type = Template<typename RealPart<Parts, T>::Type...>;
};
template <template <typename, bool> typename HashNode, typename Part, bool Cached, typename T>
struct RealPart<HashNode<Part, Cached>, T> {
  using Type = HashNode<typename RealPart<Part, T>::Type, Cached>;
};

/// Asks the user's allocator for the real container's parts, since it may keep a pool for each type, or exist for one
/// alone.
template <typename Part, typename Allocator, typename T>
struct TwinAllocator {
  using value_type = Part;

  TwinAllocator() = default;
  template <typename Other>
  explicit(false) TwinAllocator(const TwinAllocator<Other, Allocator, T>& /*other*/) {}
  bool operator==(const TwinAllocator&) const = default;

  Part* allocate(std::size_t count) { return reinterpret_cast<Part*>(real().allocate(count)); }
  void deallocate(Part* parts, std::size_t count) {
    real().deallocate(reinterpret_cast<typename RealPart<Part, T>::Type*>(parts), count);
  }

 private:
  static auto real() {
    return typename std::allocator_traits<Allocator>::template rebind_alloc<typename RealPart<Part, T>::Type>();
  }
};

/// For a twin whose elements are `Element`s, and whose cells stand for `T`.
template <typename Allocator, typename Element, typename T>
struct AllocatorOfTwin {
  using Type = std::conditional_t<std::is_arithmetic_v<T>, Allocator, TwinAllocator<Element, Allocator, T>>;
};
template <typename Real, typename Element, typename T>
struct AllocatorOfTwin<std::allocator<Real>, Element, T> {
  using Type = std::allocator<Element>;
};
template <typename Element, typename T>
struct AllocatorOfTwin<void, Element, T> {
  using Type = void;
};

// ---- Keys

/// The standard templates claim to be copyable, comparable and hashable whatever they hold, so their arguments are
/// asked.
template <template <typename> typename Test, typename Key>
inline constexpr bool kEachPart = Test<Key>::value;
template <template <typename> typename Test, typename First, typename Second>
inline constexpr bool kEachPart<Test, std::pair<First, Second>> = kEachPart<Test, First> && kEachPart<Test, Second>;
template <template <typename> typename Test, typename... Parts>
inline constexpr bool kEachPart<Test, std::tuple<Parts...>> = (kEachPart<Test, Parts> && ...);
template <template <typename> typename Test, typename Part>
inline constexpr bool kEachPart<Test, std::optional<Part>> = kEachPart<Test, Part>;
template <template <typename> typename Test, typename Part, typename Allocator>
inline constexpr bool kEachPart<Test, std::vector<Part, Allocator>> = kEachPart<Test, Part>;
template <template <typename> typename Test, typename Part, std::size_t N>
inline constexpr bool kEachPart<Test, std::array<Part, N>> = kEachPart<Test, Part>;

// A table with pointers for keys cannot be filled, so there is nothing to compile for it.
template <typename Key>
struct IsHarmless {
  static constexpr bool value = [] {
    if constexpr (std::is_object_v<Key> && !std::is_pointer_v<Key> && kIsComplete<Key>) {
      return !std::is_same_v<Key, std::string_view> && std::is_copy_constructible_v<Key> &&
             std::is_nothrow_move_constructible_v<Key> && !requires { typename Key::element_type; };
    } else {
      return false;
    }
  }();
};

// NOLINTBEGIN(misc-redundant-expression)
template <typename Key>
using HasLess = std::bool_constant<requires(const Key& key) { key < key; }>;
template <typename Key>
using HasEqual = std::bool_constant<requires(const Key& key) { key == key; }>;
// NOLINTEND(misc-redundant-expression)

/// Whether a comparator or a hasher can be called in this file.
template <typename Functor, typename Key>
inline constexpr bool kCanApply =
    std::is_invocable_v<const Functor&, const Key&> || std::is_invocable_v<const Functor&, const Key&, const Key&>;
template <typename Argument, typename Key>
inline constexpr bool kCanApply<std::less<Argument>, Key> = kEachPart<HasLess, Key>;
template <typename Argument, typename Key>
inline constexpr bool kCanApply<std::greater<Argument>, Key> = kEachPart<HasLess, Key>;
template <typename Argument, typename Key>
inline constexpr bool kCanApply<std::equal_to<Argument>, Key> = kEachPart<HasEqual, Key>;

template <typename Key, typename Allocator, typename... Functors>
constexpr bool can_insert_keys() {
  if constexpr (kEachPart<IsHarmless, Key> && (is_stateless<Functors>() && ...)) {
    return is_stateless_allocator<Allocator>() && (kCanApply<Functors, Key> && ...);
  } else {
    return false;
  }
}

}  // namespace shipscan::detail
