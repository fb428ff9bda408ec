// A program makes its declarations as it runs. Its debug info shows which types they are on, but not their arguments.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "native/plan/declarations.hpp"
#include "native/static_check/type_catalog.hpp"

namespace shipscan::static_check {

/// Classes are named as the owner of an Edge is, except in `coded` and `collections`, which go by Plan::identity.
struct Declared {
  using Member = std::pair<std::string, std::string>;

  native::Declarations declarations;  ///< Those that plans can be made with.
  std::set<std::string> coded;
  std::map<std::string, dwarf::Die> collections;  ///< To their elements.
  std::set<std::string> with_extents;
  std::set<Member> rebuilt;
  std::set<Member> perhaps_rebuilt;  ///< Several members have the type of the one that is.
  bool tensors_travel = false;
};

[[nodiscard]] Declared declared_in(const TypeCatalog& catalog);

}  // namespace shipscan::static_check
