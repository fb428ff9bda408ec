// Ways out for what pack() cannot ship by itself. Like all declarations they hold for the whole process, and the
// receiver must make the same ones before it unpacks: unpack() says which one is missing.
#pragma once

#include <shipscan/detail/anchor.hpp>
#include <shipscan/detail/support.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

namespace shipscan {

namespace detail {

struct Layout {
  Anchor type;
  std::size_t size;
  std::size_t alignment;
  void (*destroy)(void* object);
};

template <typename T>
Layout layout_of() {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
  return {anchor_of<T>(), sizeof(T), alignof(T), [](void* object) { std::destroy_at(static_cast<T*>(object)); }};
}

/// Where the receiver wants a value, which may be of a class derived from the codec's.
struct Storage {
  void* at;
  std::size_t size;
  const void* plan;
};

/// Throws std::invalid_argument unless the storage is for an object of this class.
void check_storage(const Storage& storage, Anchor type);

struct Codec {
  Layout value;
  Layout stand_in;
  bool polymorphic;
  std::function<std::shared_ptr<const void>(const void* value)> save;
  std::function<void(const Storage& value, void* stand_in)> load;  ///< Constructs the value.
};

/// A codec constructs the value without telling it of its owner.
template <typename T>
const T& codable(const void* object) {
  const T& value = *static_cast<const T*>(object);
  if constexpr (requires { value.weak_from_this(); }) {
    if (!value.weak_from_this().expired()) fail("a codec would break its shared_from_this(); use declare_rebuilt");
  }
  return value;
}

/// `construct` takes what `save` returns, and the Storage.
template <typename T, typename Save, typename Construct>
Codec make_codec(Save save, Construct construct) {
  using Saved = std::remove_cvref_t<std::invoke_result_t<const Save&, const T&>>;
  static_assert(std::is_class_v<T> || std::is_union_v<T>, "only a class can have a codec");
  static_assert(!std::is_same_v<Saved, T> && !std::is_void_v<Saved>, "`save` must return a value of another type");
  return {layout_of<T>(), layout_of<Saved>(), std::is_polymorphic_v<T>,
          [save](const void* value) { return std::make_shared<Saved>(std::invoke(save, codable<T>(value))); },
          [construct](const Storage& value, void* saved) { construct(std::move(*static_cast<Saved*>(saved)), value); }};
}

template <typename T, typename Save, typename Load>
Codec make_value_codec(Save save, Load load) {
  using Saved = std::remove_cvref_t<std::invoke_result_t<const Save&, const T&>>;
  static_assert(std::is_invocable_v<const Load&, Saved>, "`load` must take what `save` returns");
  return make_codec<T>(
      save, [load](Saved&& saved, const Storage& value) { ::new (value.at) T(std::invoke(load, std::move(saved))); });
}

// These codecs are never destroyed or copied, so that their library can be unloaded. `shipscan check` finds the
// instances of the two functions by their names.
template <typename T, typename Functions>
[[gnu::visibility("hidden")]] void support_codec() {
  add_support({.spelling = spelling_of<T>(), .type = anchor_of<T>(), .codec = [] {
                 static const auto* const codec = new Codec(make_value_codec<T>(&Functions::save, &Functions::load));
                 return codec;
               }});
}

template <typename Base, typename Functions>
[[gnu::visibility("hidden")]] void support_derived() {
  const auto made = [] {
    static const auto* const codec = new Codec(make_codec<Base>(&Functions::save, &Functions::load));
    return codec;
  };
  add_support({.spelling = spelling_of<Base>(), .type = anchor_of<Base>(), .codec = made, .for_derived = true});
}

template <typename T, typename Functions>
struct SupportCodec {
  static void add() {
    if constexpr (requires { &Functions::save; }) support_codec<T, Functions>();
  }
};

struct Rebuild {
  Layout member;
  std::function<void(void* member, const void* holder)> make;  ///< Constructs the member.
};

void declare_codec(Codec codec);
void declare_base_codec(Codec codec);
void declare_rebuilt(Anchor holder, std::string_view member, Rebuild rebuild);

}  // namespace detail

/// Ships every `T` as `save(value)`, which may be anything shippable, and makes it on the receiver with
/// `load(std::move(saved))`. inspect() calls `save` too, once for each value.
template <typename T, std::invocable<const T&> Save, typename Load>
void declare_codec(Save save, Load load) {
  detail::declare_codec(detail::make_value_codec<T>(std::move(save), std::move(load)));
}

/// Where the `load` of declare_base_codec() constructs its object.
class Destination {
 public:
  explicit Destination(const detail::Storage& storage) : storage_(storage) {}
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination() = default;

  /// Throws std::invalid_argument unless `T` is the class that was sent, and the object is yet to be made.
  template <typename T, typename... Arguments>
  T& emplace(Arguments&&... arguments) {
    if (filled_) throw std::invalid_argument("shipscan: a codec's `load` has called emplace() twice");
    detail::check_storage(storage_, detail::anchor_of<T>());
    T& object = *::new (storage_.at) T(std::forward<Arguments>(arguments)...);
    filled_ = true;
    return object;
  }

  [[nodiscard]] bool filled() const { return filled_; }

 private:
  detail::Storage storage_;
  bool filled_ = false;
};

/// One codec for `Base` and for every class that derives from it, other than virtually, and has no codec of its own.
/// `load(std::move(saved), destination)` calls `destination.emplace<Derived>(...)` with the class that was sent.
template <typename Base, std::invocable<const Base&> Save, typename Load>
void declare_base_codec(Save save, Load load) {
  static_assert(std::has_virtual_destructor_v<Base>, "the base needs a virtual destructor");
  using Saved = std::remove_cvref_t<std::invoke_result_t<const Save&, const Base&>>;
  static_assert(std::is_invocable_v<const Load&, Saved, Destination&>,
                "`load` must take what `save` returns, and a shipscan::Destination&");
  detail::declare_base_codec(
      detail::make_codec<Base>(std::move(save), [load](Saved&& saved, const detail::Storage& at) {
        Destination destination(at);
        std::invoke(load, std::move(saved), destination);
        if (!destination.filled()) throw std::invalid_argument("shipscan: a codec's `load` has not called emplace()");
      }));
}

/// Leaves the `member` of every `T` behind, and sets it on the receiver to `make()` or `make(holder)`, once the other
/// members have arrived. The member may be private, or a lambda's capture. `make` must return its exact type.
/// Throws std::invalid_argument if it does not, or if `T` has no such member.
template <typename T, typename Make>
void declare_rebuilt(std::string_view member, Make make) {
  const auto call = [make]([[maybe_unused]] const void* holder) {
    if constexpr (std::is_invocable_v<const Make&>) {
      return make();
    } else {
      return std::invoke(make, *static_cast<const T*>(holder));
    }
  };
  using Member = decltype(call(nullptr));
  detail::declare_rebuilt(
      detail::anchor_of<T>(), member,
      {detail::layout_of<Member>(), [call](void* at, const void* holder) { ::new (at) Member(call(holder)); }});
}

}  // namespace shipscan

/// One codec for every instance of a class template, with no call to make:
///
///     SHIPSCAN_TEMPLATE_CODEC((typename T, int N), (Ring<T, N>), RingCodec<T, N>);
///
/// The codec has static functions `save` and `load`, as for declare_codec(). They are compiled for every instance in
/// the file, except those for which `save` has a constraint that is not met. Write this in the global namespace, after
/// the template and before the code that uses it.
#define SHIPSCAN_TEMPLATE_CODEC(parameters, type, ... /* codec */)                                                  \
  SHIPSCAN_DETAIL_WATCH(parameters, type, ::shipscan::detail::SupportCodec<SHIPSCAN_DETAIL_BARE type, __VA_ARGS__>) \
  static_assert(true)
