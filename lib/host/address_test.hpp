// Tells whether a 64-bit word is an address in this process, and not a size, a time or a hash.
#pragma once

#include <cstdint>
#include <optional>

#include "host/memory_map.hpp"
#include "host/memory_probe.hpp"

namespace shipscan::host {

class AddressTest {
 public:
  /// What is believed only where a type or a name says that the word is an address.
  struct Trust {
    bool small;    ///< Else a small one must be where an allocation starts.
    bool any_tag;  ///< Else the top 16 bits must look like flags, a small count or a boxed NaN.
  };

  explicit AddressTest(MemoryProbe& memory) : memory_(memory) {}

  [[nodiscard]] static bool has_tag(std::uint64_t word) { return word >> kAddressBits != 0; }

  /// Whether it lies among everyday numbers, as the heap of a program that is not position-independent does.
  [[nodiscard]] static bool is_small(std::uintptr_t address);

  /// What can be told without asking the kernel.
  [[nodiscard]] static bool could_be_address(std::uint64_t word, Trust trust);

  /// The address without its high tag, or 0. A low tag leaves it within its page.
  [[nodiscard]] std::uintptr_t address_in(std::uint64_t word, Trust trust);

 private:
  static constexpr unsigned kAddressBits = 48;

  static constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << kAddressBits) - 1;

  MemoryProbe& memory_;
  int questions_ = 0;
  std::optional<MemoryMap> map_;  // Once there have been many.
};

}  // namespace shipscan::host
