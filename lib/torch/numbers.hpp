// How what several holders may share is packed: as a number, which is followed by a definition the first time.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

namespace shipscan::torch_adapter {

/// Counts from 1. With kDefinition, this is the first holder.
using Number = std::uint32_t;
inline constexpr Number kDefinition = Number{1} << 31U;

/// Numbers are given at the first mention, which for an optimizer's key may come before the tensor itself.
class Numbers {
 public:
  Number mention(const void* identity) {
    return numbers_.try_emplace(identity, static_cast<Number>(numbers_.size() + 1), false).first->second.first;
  }

  Number define(const void* identity) {
    const Number number = mention(identity);
    return std::exchange(numbers_.at(identity).second, true) ? number : number | kDefinition;
  }

 private:
  std::unordered_map<const void*, std::pair<Number, bool>> numbers_;
};

}  // namespace shipscan::torch_adapter
