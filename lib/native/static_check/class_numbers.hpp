// Every unit that uses a class describes it again, and each description has a plan of its own. This says which are one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "native/dwarf/die.hpp"
#include "native/plan/plan.hpp"
#include "native/static_check/type_catalog.hpp"

namespace shipscan::static_check {

class ClassNumbers {
 public:
  explicit ClassNumbers(const TypeCatalog& catalog);

  /// From 1. Plans with the same number have the same members.
  [[nodiscard]] std::size_t of(const native::Plan& plan, const native::shape::Record& record);

 private:
  std::unordered_map<std::uint64_t, dwarf::Die> by_origin_;
  std::unordered_map<const void*, std::size_t> by_description_;
  std::map<std::string, std::size_t> by_name_;
};

}  // namespace shipscan::static_check
