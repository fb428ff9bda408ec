// How a tensor is packed: its number; for its first holder a header, its sizes and strides, and its gradient; and for
// the first tensor on a storage, all of that.
#pragma once

#include <c10/core/Storage.h>

#include <cstdint>

namespace shipscan::torch_adapter {

/// Tensors and storages count from 1. With kDefinition, this is the first holder.
using Number = std::uint32_t;
inline constexpr Number kDefinition = Number{1} << 31U;

struct [[gnu::packed]] TensorHeader {
  static constexpr unsigned kRequiresGrad = 1U << 0U;
  static constexpr unsigned kHasGrad = 1U << 1U;
  static constexpr unsigned kConjugated = 1U << 2U;
  static constexpr unsigned kNegated = 1U << 3U;
  static constexpr unsigned kSparse = 1U << 4U;  ///< Its indices and its values follow, each without a number.
  static constexpr unsigned kCoalesced = 1U << 5U;
  static constexpr unsigned kBorrowed = 1U << 6U;  ///< A pointer stands for its storage's data.

  std::int8_t dtype;
  std::int8_t device_type;
  std::int8_t device_index;
  std::uint8_t flags;
  std::uint32_t rank;
  std::int64_t offset;
  Number storage;
};

inline constexpr std::uint64_t kDimension = 2 * sizeof(std::int64_t);

/// Whether it only wraps memory, as from_blob() does, which something else may ship too.
[[nodiscard]] inline bool is_borrowed(const c10::Storage& storage) {
  return storage.device().is_cpu() && storage.allocator() == nullptr && storage.nbytes() > 0;
}

}  // namespace shipscan::torch_adapter
