// How a tensor is packed: its number; for its first holder a header, its sizes and strides, and its gradient; and for
// the first tensor on a storage, all of that.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/Storage.h>

#include <cstdint>
#include <utility>

#include "native/abi/memory.hpp"
#include "torch/numbers.hpp"

namespace shipscan::torch_adapter {

struct [[gnu::packed]] TensorHeader {
  static constexpr unsigned kRequiresGrad = 1U << 0U;
  static constexpr unsigned kHasGrad = 1U << 1U;
  static constexpr unsigned kConjugated = 1U << 2U;
  static constexpr unsigned kNegated = 1U << 3U;
  static constexpr unsigned kSparse = 1U << 4U;  ///< Its indices and its values follow, each without a number.
  static constexpr unsigned kCoalesced = 1U << 5U;
  static constexpr unsigned kBorrowed = 1U << 6U;       ///< A pointer stands for its storage's data.
  static constexpr unsigned kWrappedNumber = 1U << 7U;  ///< A traced scalar, which does not widen a result's dtype.

  std::int8_t dtype;
  std::int8_t device_type;
  std::int8_t device_index;
  std::uint8_t flags;
  std::uint32_t rank;
  std::int64_t offset;
  Number storage;
};

inline constexpr std::uint64_t kDimension = 2 * sizeof(std::int64_t);

/// Whether it only wraps memory, as from_blob() does, which something else may ship too. What
/// torch::jit::load() reads has no allocator either, but is the storage's own, and must arrive as well aligned.
[[nodiscard]] inline bool is_borrowed(const c10::Storage& storage) {
  return storage.device().is_cpu() && storage.allocator() == nullptr && storage.nbytes() > 0 &&
         storage.data_ptr().get_deleter() != c10::GetCPUAllocator()->raw_deleter();
}

[[nodiscard]] inline abi::Range range_of(const c10::Storage& storage) {
  const abi::Address begin = abi::address_of(storage.data());
  return {begin, begin + storage.nbytes()};
}

[[nodiscard]] inline at::Tensor tensor_on(c10::Storage storage, at::ScalarType dtype) {
  const c10::DispatchKey key = at::TensorOptions(storage.device()).dtype(dtype).computeDispatchKey();
  return at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key),
                                                  c10::scalarTypeToTypeMeta(dtype));
}

}  // namespace shipscan::torch_adapter
