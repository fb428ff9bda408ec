// The layout of a packed closure. It is for one build only, so it is in the machine's own byte order.
//
//   Header
//   needs     each a fingerprint, a length and a name: first the libraries, then the declarations
//   regions   each a RegionEntry
//   blocks    each the number of its kind; a new kind is followed by its virtual table and its type
//   contents  of each region, then of each control block, with what they own right behind its owner
#pragma once

#include <array>
#include <cstdint>

#include "native/abi/libstdcxx_build.hpp"
#include "native/abi/memory.hpp"
#include "native/plan/wire.hpp"

namespace shipscan::native::format {

inline constexpr std::array<char, 4> kMagic{'S', 'H', 'I', 'P'};
inline constexpr std::uint8_t kVersion = 1;

struct Header {
  std::array<char, 4> magic = kMagic;
  std::uint8_t version = kVersion;
  std::uint8_t has_inner_pointers = 0;
  std::uint16_t needs = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;  ///< Of this header, while this field holds that of everything after it.
  std::uint64_t executable = 0;
  std::uint64_t root_type = 0;
  std::uint64_t root = 0;
  std::uint32_t regions = 0;
  std::uint32_t blocks = 0;
};
static_assert(sizeof(Header) == wire::kHeader);

/// In place of a library's fingerprint.
inline constexpr std::uint64_t kDeclaration = 0;

inline constexpr unsigned kLowBits = 48;
inline constexpr std::uint64_t kLow = (std::uint64_t{1} << kLowBits) - 1;

struct RegionEntry {
  std::uint64_t type;  ///< 0 for mere bytes.
  std::uint64_t size : kLowBits;
  std::uint64_t placement : 8;
  std::uint64_t made : 7;
  std::uint64_t has_deleter : 1;
};
static_assert(sizeof(RegionEntry) == wire::kRegion);

/// A pointer is its own value if neither bit is set: null, a small constant, or a virtual function's slot.
/// With kImage, it is the number of a module (0 for the executable) above an offset into it. So is a type, above its
/// Origin::entry; a control block's has its form in the top two bits instead.
/// With kPlace, it is an offset into all that the receiver allocates, laid end to end with one byte between.
inline constexpr std::uint64_t kImage = std::uint64_t{1} << 62U;
inline constexpr std::uint64_t kPlace = std::uint64_t{1} << 63U;
inline constexpr unsigned kFormShift = 62;
inline constexpr std::uint64_t kLargestLiteral = 4095;

/// In a string's length.
inline constexpr std::uint64_t kOnHeap = std::uint64_t{1} << 63U;

[[nodiscard]] inline std::uint64_t length_word(abi::Address string) {
  return abi::load_word(string + abi::kWord) | (abi::load_word(string) != abi::local_text(string) ? kOnHeap : 0);
}

/// In a shared pointer's number, which counts blocks from 1: its pointer follows.
inline constexpr std::uint32_t kAliased = std::uint32_t{1} << 31U;

/// A unique pointer's flag.
enum class Unique : std::uint8_t { null, whole, base };

/// In a collection's count. With kSharesBuffer, the rest numbers the buffers that have been sent.
inline constexpr std::uint64_t kInPlace = std::uint64_t{1} << 63U;
inline constexpr std::uint64_t kSharesBuffer = std::uint64_t{1} << 62U;
inline constexpr std::uint64_t kByMembers = std::uint64_t{1} << 61U;

/// A vector's or a string's spare capacity lies above its length, as a float of 15 bits that is rounded up.
inline constexpr unsigned kSpareDigits = 10;
inline constexpr std::uint64_t kMostSpareShift = 31;

[[nodiscard]] constexpr std::uint64_t spare_bits(std::uint64_t spare) {
  std::uint64_t shift = 0;
  for (; spare >> kSpareDigits != 0; ++shift) spare = (spare / 2) + (spare % 2);
  return shift <= kMostSpareShift ? ((shift << kSpareDigits) | spare) << kLowBits : 0;
}

[[nodiscard]] constexpr std::uint64_t spare_in(std::uint64_t length) {
  const std::uint64_t bits = length >> kLowBits;
  return (bits & ((1U << kSpareDigits) - 1)) << ((bits >> kSpareDigits) & kMostSpareShift);
}

}  // namespace shipscan::native::format
