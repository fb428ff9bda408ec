#include "native/walk/inspection.hpp"

#include "native/abi/node_order.hpp"

namespace shipscan::native {

abi::BlockCursor Inspection::cursor(const abi::ContainerLayout& layout, abi::Address at, const Plan& element) {
  abi::BlockCursor blocks(layout, at, element.size, element.alignment);
  if (pace == Pace::sweeping && layout.storage == abi::Storage::hash &&
      abi::associative_size(layout, at) >= abi::kNodesWorthOrdering) {
    const auto [order, added] = node_orders.try_emplace(at);
    if (added) order->second = abi::node_order(layout, at, memory);
    blocks.expect(order->second);
  }
  return blocks;
}

}  // namespace shipscan::native
