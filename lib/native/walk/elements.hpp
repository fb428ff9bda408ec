// How the entries of a map are shown.
#pragma once

#include <cstdint>

#include "core/labels.hpp"
#include "host/memory_probe.hpp"
#include "native/abi/memory.hpp"
#include "native/plan/plan.hpp"

namespace shipscan::native {

/// A map's element is a pair, but the user thinks of its second half.
[[nodiscard]] const core::Type& mapped_type(const Plan& pair);

/// A map with no more is taken for a record, so that each key gets a row.
inline constexpr std::uint64_t kFewKeys = 32;
[[nodiscard]] bool has_few_keys(const shape::Container& container, abi::Address at);

/// The entry at `at`, with its key if that is text.
[[nodiscard]] core::Element map_element(const Plan& pair, abi::Address at, std::uint64_t position, bool few_keys,
                                        host::MemoryProbe& memory);

}  // namespace shipscan::native
