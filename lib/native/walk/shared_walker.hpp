// Follows shared and weak pointers. What ships is whatever the control block owns; the pointer itself may lead to a
// base of that, to a member, or somewhere else altogether.
#pragma once

#include <optional>
#include <unordered_map>

#include "native/walk/pass.hpp"
#include "native/walk/pointer_walker.hpp"

namespace shipscan::native {

class SharedWalker {
 public:
  SharedWalker(Pass& pass, PointerWalker& pointers) : pass_(pass), pointers_(pointers) {}

  void visit(const Value& value, const shape::Shared& shared);

 private:
  struct FirstHolder {
    core::RowId row;
    abi::Address pointer;
    abi::Address object;  // 0 unless it lies in the block.
  };

  const ControlBlock* control_block_at(abi::Address block);
  std::optional<Value> owned_in_plain_sight(const Plan& target, abi::Address pointer, abi::Address block,
                                            const ControlBlock& kind);
  void follow_owned(const Value& holder, const Plan& target, const Value& object, abi::Address block,
                    const ControlBlock& kind);
  bool visit_control_block(const Value& holder, abi::Address block, abi::Address pointer);

  Pass& pass_;
  PointerWalker& pointers_;
  std::unordered_map<abi::Address, FirstHolder> first_holders_;  // By block.
  std::unordered_map<abi::Address, const ControlBlock*> kinds_;  // By virtual table.
};

}  // namespace shipscan::native
