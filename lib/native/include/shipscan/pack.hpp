// Turns an object or closure into bytes, and those into a copy in another process of the same build.
#pragma once

#include <shipscan/detail/root.hpp>
#include <shipscan/options.hpp>
#include <shipscan/report.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

namespace shipscan {

/// Thrown by unpack() for bytes that are damaged, or that this process cannot rebuild. what() names the cause.
class BadPayload : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

struct RootType {
  Anchor type;
  void (*destroy)(void* object);
  bool virtual_destructor;
};

template <typename T>
RootType root_type() {
  return {root_anchor<T>(), [](void* object) { std::destroy_at(static_cast<T*>(object)); },
          std::has_virtual_destructor_v<T>};
}

void pack(const volatile void* object, Anchor type, const Options& options, std::vector<std::byte>& bytes);
std::shared_ptr<void> unpack(std::span<const std::byte> bytes, const RootType& root);

}  // namespace detail

/// Owns an unpacked object and everything that its references and views lead to. They are valid while it lives, even
/// if the object has been copied or moved out.
template <typename T>
class Unpacked {
 public:
  explicit Unpacked(std::shared_ptr<void> object) : object_(std::move(object)) {}
  Unpacked(Unpacked&&) noexcept = default;
  Unpacked& operator=(Unpacked&&) noexcept = default;
  ~Unpacked() = default;

  [[nodiscard]] T* get() const { return static_cast<T*>(object_.get()); }
  T& operator*() const { return *get(); }
  T* operator->() const { return get(); }

 private:
  std::shared_ptr<void> object_;
};

/// Inspects `object`, and replaces the contents of `bytes`, whose capacity is reused. Throws NotShippable, with `bytes`
/// untouched, if the report has an error. It prints nothing.
template <typename T>
void pack(const T& object, std::vector<std::byte>& bytes, const Options& options = {}) {
  static_assert(!std::is_function_v<T>, "pack a pointer to the function: pack(&function)");
  detail::pack(static_cast<const volatile void*>(std::addressof(object)), detail::root_anchor<T>(), options, bytes);
}

template <typename T>
[[nodiscard]] std::vector<std::byte> pack(const T& object, const Options& options = {}) {
  std::vector<std::byte> bytes;
  shipscan::pack(object, bytes, options);
  return bytes;
}

/// Rebuilds what pack() was given. The result does not refer to `bytes`. Throws BadPayload, before any object is built,
/// if they are damaged, come from another build or hold another type.
///
/// **A payload is trusted code, like a pickle.** Its checksum guards against accidents, not against its author.
template <typename T>
[[nodiscard]] Unpacked<std::remove_reference_t<T>> unpack(std::span<const std::byte> bytes) {
  return Unpacked<std::remove_reference_t<T>>(detail::unpack(bytes, detail::root_type<std::remove_cvref_t<T>>()));
}

}  // namespace shipscan
