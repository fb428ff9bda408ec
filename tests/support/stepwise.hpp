// The slow twin of inspect() and pack(): one value at a time, with no fast path.
#pragma once

#include <cstddef>
#include <shipscan/shipscan.hpp>
#include <vector>

namespace shipscan::test {

struct Packed {
  Report report;
  std::vector<std::byte> bytes;  ///< Empty unless the report is ok.
};

Packed pack_stepwise(const volatile void* object, detail::Anchor type);

}  // namespace shipscan::test
