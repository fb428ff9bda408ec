// Where the calling thread's stack lies.
#pragma once

#include <cstdint>

namespace shipscan::host {

struct Stack {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// Empty unless it holds `frame`, which it does not on a fiber.
[[nodiscard]] Stack stack_around(std::uintptr_t frame);

}  // namespace shipscan::host
