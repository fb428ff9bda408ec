#include "host/address_test.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "host/heap.hpp"

namespace shipscan::host {
namespace {

// Everything below it is ASan's shadow, which is mapped as a whole and covers such numbers as times in milliseconds.
constexpr std::uintptr_t kAboveShadow = std::uintptr_t{1} << 45U;

// One of its bytes is unused, or all of the exponent's bits are set.
bool is_likely_tag(std::uint64_t tag) {
  constexpr std::uint64_t kExponent = 0x7ff0;
  return tag <= UINT8_MAX || (tag & UINT8_MAX) == 0 || (tag & kExponent) == kExponent;
}

}  // namespace

bool AddressTest::is_small(std::uintptr_t address) {
  constexpr std::uintptr_t kLowHeap = std::uintptr_t{1} << 38U;
  if (address <= UINT32_MAX) return true;
  return address < kLowHeap && address < reinterpret_cast<std::uintptr_t>(sbrk(0));
}

bool AddressTest::could_be_address(std::uint64_t word, Trust trust) {
  constexpr std::uintptr_t kLowestMapping = 0x10000;
  if ((word & kAddressMask) < kLowestMapping) return false;
  return !has_tag(word) || trust.any_tag || (is_likely_tag(word >> kAddressBits) && word % sizeof(void*) == 0);
}

std::uintptr_t AddressTest::address_in(std::uint64_t word, Trust trust) {
  constexpr int kQuestionsWorthAMap = 64;
  const std::uintptr_t address = word & kAddressMask;
  const bool tagged = has_tag(word);
  if (!could_be_address(word, trust)) return 0;
  if (++questions_ == kQuestionsWorthAMap) map_.emplace();
  if (map_ && !map_->empty() && map_->find(address) == nullptr) return 0;
  unsigned char resident = 0;
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  if (syscall(SYS_mincore, address / page * page, 1, &resident) != 0) return 0;
  if (is_small(address) && !trust.small) {
    return allocation_size(address / sizeof(void*) * sizeof(void*), memory_).value_or(0) != 0 ? address : 0;
  }
  // Memory that is reserved and untouched can be terabytes, so it counts only where nothing else could be meant.
  const bool in_use = (resident & 1U) != 0 || memory_.device_memory(address);
  return in_use || (!tagged && address >= kAboveShadow) ? address : 0;
}

}  // namespace shipscan::host
