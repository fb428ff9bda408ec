// Goes through arrays, standard containers and views, and through the elements of anything else that has many.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "native/walk/pass.hpp"

namespace shipscan::native {

class ContainerWalker {
 public:
  explicit ContainerWalker(Pass& pass) : pass_(pass) {}

  void visit(const Value& value, const shape::Array& array);
  void visit(const Value& value, const shape::Container& container);

  /// Gives the next element, which it has entered, if that needs the walker.
  [[nodiscard]] std::optional<Value> step(task::Elements& elements);

  /// Probes and claims a block, and makes it the current one. False if the rest of its container is no use.
  bool open_block(task::Elements& elements, const abi::Block& block);

  /// Makes elements that are readable and claimed the current block.
  void take_block(task::Elements& elements, const abi::Block& block, const Overlap* overlap);

 private:
  void visit_empty(const Value& value, const shape::Container& container);
  void visit_string(const Value& value, const shape::Container& string);
  Value enter_element(task::Elements& elements);
  bool open_next_block(task::Elements& elements, const std::optional<abi::Block>& block);

  Sweep* sweep_for(task::Elements& elements);
  void sweep_block(task::Elements& elements);
  void sweep_nodes(task::Elements& elements, std::optional<abi::Block>& node);
  bool sweep_table(task::Elements& elements);
  void record_nodes(task::Elements& elements, std::uint64_t count);
  void record_swept(task::Elements& elements, std::uint64_t count);

  Pass& pass_;
  std::unordered_map<const Plan*, std::optional<Sweep>> sweeps_;
};

}  // namespace shipscan::native
