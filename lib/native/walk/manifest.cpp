#include "native/walk/manifest.hpp"

#include <algorithm>

#include "native/abi/libstdcxx.hpp"

namespace shipscan::native {

BlockLayout layout_of(SharedBlock::Form form, const Plan* plan) {
  if (form == SharedBlock::Form::pointer) {
    return {abi::kControlBlockHeader, abi::kControlBlockHeader + abi::kWord, abi::kWord};
  }
  const std::size_t alignment = std::max(plan->alignment, abi::kWord);
  if (form == SharedBlock::Form::described) return {0, plan->size, alignment};
  const std::size_t offset = abi::align_up(abi::kControlBlockHeader, alignment);
  return {offset, abi::align_up(offset + plan->size, alignment), alignment};
}

}  // namespace shipscan::native
