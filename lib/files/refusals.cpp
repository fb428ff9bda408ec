#include "files/refusals.hpp"

#include "core/units.hpp"

namespace shipscan::files {

OverLimit::OverLimit(std::uint64_t limit, std::string_view what)
    : Unsupported("over the limit of " + core::format_count(limit) + " " + std::string(what)) {}

std::uint64_t checked_product(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw Damaged("an array has an impossible size");
  return product;
}

}  // namespace shipscan::files
