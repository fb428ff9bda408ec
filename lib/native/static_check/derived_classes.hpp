// What a pointer to a polymorphic class may lead to, as far as one binary says.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "native/dwarf/die.hpp"
#include "native/plan/planner.hpp"
#include "native/static_check/type_catalog.hpp"

namespace shipscan::static_check {

class DerivedClasses {
 public:
  /// The planner must outlive it.
  DerivedClasses(const TypeCatalog& catalog, native::Planner& planner);

  /// Direct and indirect, each once, and each after its own bases.
  [[nodiscard]] const std::vector<const native::Plan*>& of(const native::Plan& base);

 private:
  struct Link {
    dwarf::Die base;
    dwarf::Die derived;
  };

  native::Planner* planner_;
  std::multimap<std::string, Link> by_base_;  // By Plan::identity.
  std::map<const native::Plan*, std::vector<const native::Plan*>> known_;
};

}  // namespace shipscan::static_check
