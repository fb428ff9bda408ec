#include "native/abi/checksum.hpp"

// xxHash keeps up with memcpy. Where it is not installed, zlib's two checksums do the job more slowly.
#ifdef SHIPSCAN_WITH_XXHASH
#define XXH_INLINE_ALL
#include <xxhash.h>
#else
#include <zlib.h>
#endif

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace shipscan::abi {

#ifdef XXH_INLINE_ALL
void add_with_avx2(void* state, const void* bytes, std::size_t size);  // checksum_avx2.cpp

#ifdef __x86_64__
namespace {

// __builtin_cpu_supports would link a part of libgcc, whose debug info hides that a program has none of its own.
bool has_avx2() {
  constexpr unsigned kWideRegistersSaved = 6;
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || (c & bit_OSXSAVE) == 0) return false;
  __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  return (a & kWideRegistersSaved) == kWideRegistersSaved && __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 &&
         (b & bit_AVX2) != 0;
}

}  // namespace
#endif

struct Checksum::State {
  XXH3_state_t state{};

  State() { XXH3_64bits_reset(&state); }
  void add(const void* bytes, std::size_t size) {
#ifdef __x86_64__
    static const bool wide = has_avx2();
    if (wide) return add_with_avx2(&state, bytes, size);
#endif
    XXH3_64bits_update(&state, bytes, size);
  }
  [[nodiscard]] std::uint64_t value() const { return XXH3_64bits_digest(&state); }
};
#else
struct Checksum::State {
  uLong crc = 0;
  uLong adler = 1;

  void add(const void* bytes, std::size_t size) {
    crc = crc32_z(crc, static_cast<const Bytef*>(bytes), size);
    adler = adler32_z(adler, static_cast<const Bytef*>(bytes), size);
  }
  [[nodiscard]] std::uint64_t value() const { return (crc << 32U) | adler; }
};
#endif

Checksum::Checksum() : state_(std::make_unique<State>()) {}
Checksum::~Checksum() = default;

void Checksum::add(const void* bytes, std::size_t size) {
  if (size > 0) state_->add(bytes, size);
}

std::uint64_t Checksum::value() const { return state_->value(); }

std::uint64_t checksum_of(const void* bytes, std::size_t size) {
  Checksum checksum;
  checksum.add(bytes, size);
  return checksum.value();
}

}  // namespace shipscan::abi
