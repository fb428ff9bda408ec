// Takes values from a payload.
#pragma once

#include <shipscan/pack.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "native/abi/memory.hpp"

namespace shipscan::native {

[[noreturn]] inline void reject_payload(const std::string& cause) { throw BadPayload("shipscan: " + cause); }

/// For what a payload with the right checksum can only hold if the two sides read its types differently.
[[noreturn]] inline void reject_contents() {
  reject_payload("the payload does not fit this program's types; make the same declarations on both sides");
}

class Source {
 public:
  explicit Source(std::span<const std::byte> bytes) : rest_(bytes) {}

  [[nodiscard, gnu::always_inline]] const std::byte* take(std::size_t size) {
    if (size > rest_.size()) reject_contents();
    const std::byte* bytes = rest_.data();
    rest_ = rest_.subspan(size);
    return bytes;
  }

  [[gnu::always_inline]] void copy(void* to, std::size_t size) { abi::copy(to, take(size), size); }

  template <typename T>
  [[nodiscard, gnu::always_inline]] T get() {
    T value;
    copy(&value, sizeof value);
    return value;
  }

  [[nodiscard]] std::string_view text(std::size_t size) { return {reinterpret_cast<const char*>(take(size)), size}; }
  [[nodiscard]] std::size_t left() const { return rest_.size(); }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace shipscan::native
