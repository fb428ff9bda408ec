// A library's container, as its public interface shows it. The walker reads the elements where they are; the receiver
// has the library make room for them, and builds them there. Not part of the public interface.
#pragma once

#include <shipscan/detail/support.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <type_traits>

namespace shipscan::detail {

/// Takes adjacent elements, and says whether to go on.
using BlockSink = std::function<bool(const void* first, std::size_t count)>;

struct Collection {
  enum class Kind : std::uint8_t {
    buffer,    ///< Listing it reads nothing but the object itself.
    sequence,  ///< This and the next two are listed element by element.
    set,
    map,
  };

  Kind kind;
  std::size_t size;
  std::size_t element_size;
  std::size_t element_alignment;
  bool (*list)(const void* object, const BlockSink& sink);  ///< False if it stopped short.
  void (*destroy)(void* object);                            ///< Of the elements, it destroys only the keys.

  /// Without keys: constructs one that lists blocks of the sender's sizes.
  void (*construct)(void* object, std::size_t count, const void* settings) = nullptr;

  /// With keys: constructs one from `keys`, which lie as elements would and which it destroys, and says where each
  /// element is.
  void (*insert)(void* object, std::size_t count, void* keys, void** elements) = nullptr;

  // The rest is optional.

  /// Writes what it takes besides the count, such as a shape. It may throw, to say why the value cannot be rebuilt.
  void (*save)(const void* object, void* settings) = nullptr;
  std::size_t settings_size = 0;

  /// Constructs one that has the buffer of `first`.
  void (*share)(void* object, const void* first, const void* settings) = nullptr;

  /// Whether it only points at memory that is someone else's. It is then read member by member, like any class.
  bool (*borrows)(const void* object) = nullptr;

  /// For the report.
  std::string (*describe)(const void* object) = nullptr;

  [[nodiscard]] bool has_keys() const { return insert != nullptr; }
};

template <typename Settings>
Settings settings_from(const void* bytes) {
  Settings settings;
  std::memcpy(static_cast<void*>(&settings), bytes, sizeof settings);
  return settings;
}

/// `Access` has the same functions, static and typed, and names the `Type` and the `Element` that they work on.
template <typename Access>
constexpr Collection collection_of() {
  using Type = typename Access::Type;
  using Element = typename Access::Element;
  Collection made{
      Access::kKind,
      sizeof(Type),
      sizeof(Element),  // NOLINT(bugprone-sizeof-expression): it may be a pointer
      alignof(Element),
      [](const void* object, const BlockSink& sink) { return Access::list(*static_cast<const Type*>(object), sink); },
      [](void* object) { std::destroy_at(static_cast<Type*>(object)); }};
  if constexpr (Access::kKind == Collection::Kind::set || Access::kKind == Collection::Kind::map) {
    made.insert = &Access::insert;
  } else if constexpr (requires { typename Access::Settings; }) {
    using Settings = typename Access::Settings;
    made.settings_size = sizeof(Settings);
    made.save = [](const void* object, void* bytes) {
      const Settings settings = Access::save(*static_cast<const Type*>(object));
      std::memcpy(bytes, &settings, sizeof settings);
    };
    made.construct = [](void* object, std::size_t count, const void* bytes) {
      Access::construct(object, count, settings_from<Settings>(bytes));
    };
    if constexpr (requires { &Access::share; }) {
      made.share = [](void* object, const void* first, const void* bytes) {
        Access::share(object, *static_cast<const Type*>(first), settings_from<Settings>(bytes));
      };
    }
  } else {
    made.construct = [](void* object, std::size_t count, const void*) { Access::construct(object, count); };
  }
  if constexpr (requires { &Access::borrows; }) {
    made.borrows = [](const void* object) { return Access::borrows(*static_cast<const Type*>(object)); };
  }
  if constexpr (requires { &Access::describe; }) {
    made.describe = [](const void* object) { return Access::describe(*static_cast<const Type*>(object)); };
  }
  return made;
}

template <typename Access>
[[gnu::visibility("hidden")]] inline constexpr Collection kCollection = collection_of<Access>();

/// `shipscan check` finds the instances of this function by its name.
template <typename T, typename Element, typename Access>
void support_collection() {
  using Twin = typename Access::Type;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the element may be a pointer
  if constexpr (sizeof(T) == sizeof(Twin) && alignof(T) == alignof(Twin) &&
                sizeof(Element) == sizeof(typename Access::Element)) {
    add_support({spelling_of<T>(), anchor_of<T>(), &kCollection<Access>, anchor_of<Element>()});
  }
}

/// For a type whose `Access` works on the type itself.
template <typename Access>
struct SupportCollection {
  static void add() {
    if constexpr (Access::kSupported) support_collection<typename Access::Type, typename Access::Element, Access>();
  }
};

}  // namespace shipscan::detail
