// Goes through a library's container, by asking the library where its elements are.
#pragma once

#include <map>
#include <unordered_map>

#include "native/walk/collection_contents.hpp"
#include "native/walk/container_walker.hpp"
#include "native/walk/pass.hpp"

namespace shipscan::native {

class CollectionWalker {
 public:
  CollectionWalker(Pass& pass, ContainerWalker& containers) : pass_(pass), containers_(containers) {}

  void visit(const Value& value, const shape::Collection& collection);

 private:
  bool can_insert(const Plan& key);

  Pass& pass_;
  ContainerWalker& containers_;
  std::map<SharedBuffer, core::RowId> shared_buffers_;
  std::unordered_map<const Plan*, bool> insertable_;
};

}  // namespace shipscan::native
