// What this process has open.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace shipscan::host {

struct Descriptor {
  bool socket;
  std::string_view what;  ///< "a TCP socket", "a pipe".
};

/// Nothing if `number` is not open. The descriptor is only looked at: not read, moved or duplicated.
[[nodiscard]] std::optional<Descriptor> open_descriptor(std::int64_t number);

}  // namespace shipscan::host
