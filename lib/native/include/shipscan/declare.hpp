// Tells shipscan what a type alone does not say. A declaration holds for the whole process from then on, replaces an
// earlier one on the same subject, and may be made from any thread or before main().
#pragma once

#include <shipscan/codes.hpp>
#include <shipscan/detail/anchor.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace shipscan {

namespace detail {
using LiveTest = std::function<bool(const void*)>;
using Extent = std::function<std::size_t(const void*)>;
void register_handle(Anchor type, Code code, std::string help, LiveTest is_live);
/// The extent of a pointer that always means one object, as opposed to an array that happens to have one element.
inline constexpr std::size_t kOneObject = (std::size_t{1} << 63U) + 1;
void declare_extent(Anchor type, std::string_view pointer, Extent extent);
void declare_extent(Anchor type, std::string_view pointer, std::string_view count);
void declare_single(Anchor type);
}  // namespace detail

/// Makes every `T`, and every non-null pointer to one, a finding with this code and help. `T` may be incomplete.
template <typename T>
void register_handle(Code code, std::string help = {}) {
  using Target = std::remove_pointer_t<T>;
  static_assert(std::is_class_v<Target> || std::is_union_v<Target> || std::is_enum_v<Target>,
                "a typedef of a built-in type is no type of its own: use register_handle(\"its_name\", code)");
  detail::register_handle(detail::anchor_of<Target>(), code, std::move(help), nullptr);
}

/// The same, but only while `is_live(handle)` is true; a closed handle is fine.
template <typename T, std::predicate<const T&> IsLive>
void register_handle(Code code, std::string help, IsLive is_live) {
  static_assert(std::is_class_v<T> || std::is_union_v<T>, "only a class can have a test of its own");
  detail::register_handle(detail::anchor_of<T>(), code, std::move(help), [is_live](const void* handle) {
    return static_cast<bool>(is_live(*static_cast<const T*>(handle)));
  });
}

/// The same by qualified name: of a class, a template (without arguments) or a typedef. A typedef of an integer or a
/// pointer is a finding unless it holds 0 or -1.
void register_handle(std::string_view type_name, Code code, std::string help = {});

/// Says how many elements the member `pointer` of `T` points at. The member is a raw pointer or a smart pointer to an
/// array, and may be private. `count` is a number, the name of an integer member, or a function of the `T`.
/// Throws std::invalid_argument if `T` has no such members.
template <typename T, typename Count>
void declare_extent(std::string_view pointer, const Count& count) {
  const detail::Anchor type = detail::anchor_of<T>();
  if constexpr (std::is_integral_v<Count>) {
    const std::size_t extent = count == 1 ? detail::kOneObject : static_cast<std::size_t>(count);
    detail::declare_extent(type, pointer, [extent](const void*) { return extent; });
  } else if constexpr (std::is_convertible_v<const Count&, std::string_view>) {
    detail::declare_extent(type, pointer, std::string_view(count));
  } else {
    detail::declare_extent(type, pointer, [extent = std::function<std::size_t(const T&)>(count)](const void* object) {
      return extent(*static_cast<const T*>(object));
    });
  }
}

/// Says that a raw pointer to the class `T` always means one object, never an array.
template <typename T>
void declare_single() {
  static_assert(std::is_class_v<T>, "declare the extent of each pointer to a built-in type with declare_extent");
  detail::declare_single(detail::anchor_of<T>());
}

}  // namespace shipscan
