// pack() and unpack() for callers that look at the report first, or that know where the payload is going.
#pragma once

#include <shipscan/pack.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "native/inspect.hpp"

namespace shipscan::native {

/// Throws NotShippable unless the inspected object can be written. It must not have changed since.
void pack(Inspected& inspected, std::vector<std::byte>& bytes);

struct Delivery {
  std::shared_ptr<void> root;
  bool lends;  ///< Whether a copy of the root could still point into what this owns.
};

/// With a `gpu`, tensors from any GPU are rebuilt on that one.
[[nodiscard]] Delivery unpack(std::span<const std::byte> bytes, const detail::RootType& root, std::optional<int> gpu);

}  // namespace shipscan::native
