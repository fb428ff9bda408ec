#include "files/refusals.hpp"

#include "core/units.hpp"

namespace shipscan::files {

OverLimit::OverLimit(std::uint64_t limit, std::string_view what)
    : Unsupported("over the limit of " + core::format_count(limit) + " " + std::string(what)) {}

Unsupported unknown_format(const std::string& kind) {
  const std::string start = kind.empty() ? "unknown format: " : "unsupported format: " + kind + ", ";
  return Unsupported(start + "not pickle, joblib, PyTorch's, safetensors, npy, npz, tar or zip", kind);
}

void Budget::expect_bytes(std::uint64_t decompressed) const {
  if (decompressed > kMostDecompressedBytes - bytes_) throw OverLimit(kMostDecompressedBytes, "decompressed bytes");
}

void Budget::spend_bytes(std::uint64_t decompressed) {
  expect_bytes(decompressed);
  bytes_ += decompressed;
}

void Budget::spend_member() {
  if (++members_ > kMostMembers) throw OverLimit(kMostMembers, "files and folders in an archive");
}

std::uint64_t checked_product(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw Damaged("an array has an impossible size");
  return product;
}

}  // namespace shipscan::files
