// Ways out for what pack() cannot ship by itself. Like all declarations they hold for the whole process, and the
// receiver must make the same ones before it unpacks: unpack() says which one is missing.
#pragma once

#include <shipscan/detail/anchor.hpp>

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

struct Codec {
  Layout value;
  Layout stand_in;
  bool polymorphic;
  std::function<std::shared_ptr<const void>(const void* value)> save;
  std::function<void(void* value, void* stand_in)> load;  ///< Constructs the value.
};

/// A codec constructs the value without telling it of its owner.
template <typename T>
const T& codable(const void* object) {
  const T& value = *static_cast<const T*>(object);
  if constexpr (requires { value.weak_from_this(); }) {
    if (!value.weak_from_this().expired())
      throw std::logic_error("a codec would break its shared_from_this(); use declare_rebuilt");
  }
  return value;
}

struct Rebuild {
  Layout member;
  std::function<void(void* member, const void* holder)> make;  ///< Constructs the member.
};

void declare_codec(Codec codec);
void declare_rebuilt(Anchor holder, std::string_view member, Rebuild rebuild);

}  // namespace detail

/// Ships every `T` as `save(value)`, which may be anything shippable, and makes it on the receiver with
/// `load(std::move(saved))`. inspect() calls `save` too, once for each value.
template <typename T, std::invocable<const T&> Save, typename Load>
void declare_codec(Save save, Load load) {
  using Saved = std::remove_cvref_t<std::invoke_result_t<const Save&, const T&>>;
  static_assert(std::is_class_v<T> || std::is_union_v<T>, "only a class can have a codec");
  static_assert(!std::is_same_v<Saved, T> && !std::is_void_v<Saved>, "`save` must return a value of another type");
  static_assert(std::is_invocable_v<const Load&, Saved>, "`load` must take what `save` returns");
  detail::declare_codec(
      {detail::layout_of<T>(), detail::layout_of<Saved>(), std::is_polymorphic_v<T>,
       [save](const void* value) { return std::make_shared<Saved>(std::invoke(save, detail::codable<T>(value))); },
       [load](void* value, void* saved) {
         ::new (value) T(std::invoke(load, std::move(*static_cast<Saved*>(saved))));
       }});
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
