// The only place that reads or writes an object's raw bytes. Callers probe an address before they read from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace shipscan::abi {

using Address = std::uintptr_t;

inline constexpr std::size_t kWord = sizeof(Address);

struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

[[nodiscard]] inline Address address_of(const volatile void* object) { return reinterpret_cast<Address>(object); }

template <typename T>
[[nodiscard]] const T* pointer_to(Address address) {
  return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Exempt from AddressSanitizer: a stale pointer in the job must end in a report there too.
template <typename T>
[[nodiscard]] [[gnu::no_sanitize_address]] T load(Address address) {
  T value;
  __builtin_memcpy(&value, pointer_to<void>(address), sizeof value);
  return value;
}

[[nodiscard]] inline Address load_word(Address address) { return load<Address>(address); }

[[nodiscard]] inline void* storage_at(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <typename T>
void store(Address address, T value) {
  __builtin_memcpy(storage_at(address), &value, sizeof value);
}

inline void store_word(Address address, Address value) { store(address, value); }

template <std::size_t Width>
[[gnu::always_inline]] inline void copy_both_ends(char* to, const char* from, std::size_t size) {
  __builtin_memcpy(to, from, Width);
  __builtin_memcpy(to + size - Width, from + size - Width, Width);
}

/// Like memcpy, but without a call for the few bytes that most members and strings have. `size` may be 0.
[[gnu::always_inline]] inline void copy(void* to, const void* from, std::size_t size) {
  auto* target = static_cast<char*>(to);
  const auto* source = static_cast<const char*>(from);
  if (size > 32) {
    __builtin_memcpy(to, from, size);
  } else if (size >= 16) {
    copy_both_ends<16>(target, source, size);
  } else if (size >= 8) {
    copy_both_ends<8>(target, source, size);
  } else if (size >= 4) {
    copy_both_ends<4>(target, source, size);
  } else if (size > 0) {
    target[0] = source[0];
    target[size / 2] = source[size / 2];
    target[size - 1] = source[size - 1];
  }
}

[[gnu::always_inline]] inline void prefetch(Address address) { __builtin_prefetch(pointer_to<void>(address)); }

/// A signed integer of 1, 2, 4 or 8 bytes.
[[nodiscard]] inline std::int64_t load_signed(Address address, std::size_t width) {
  if (width == sizeof(std::int8_t)) return load<std::int8_t>(address);
  if (width == sizeof(std::int16_t)) return load<std::int16_t>(address);
  if (width == sizeof(std::int32_t)) return load<std::int32_t>(address);
  return load<std::int64_t>(address);
}

[[nodiscard]] inline std::uint64_t load_unsigned(Address address, std::size_t width) {
  const auto value = static_cast<std::uint64_t>(load_signed(address, width));
  return width >= sizeof value ? value : value & ((std::uint64_t{1} << (8 * width)) - 1);
}

[[nodiscard]] inline bool all_zero(Address address, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) {
    if (load<char>(address + i) != 0) return false;
  }
  return true;
}

[[nodiscard]] inline std::string_view text_at(Address address, std::size_t size) {
  return {pointer_to<char>(address), size};
}

[[nodiscard]] constexpr std::size_t align_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

}  // namespace shipscan::abi
