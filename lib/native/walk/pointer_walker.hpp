// Follows references, raw and unique pointers, and type-erased values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "native/walk/container_walker.hpp"
#include "native/walk/pass.hpp"

namespace shipscan::native {

class PointerWalker {
 public:
  enum class Target : std::uint8_t {
    object,    ///< To be followed.
    constant,  ///< It means the same in every process.
    reported,
  };

  PointerWalker(Pass& pass, ContainerWalker& containers) : pass_(pass), containers_(containers) {}

  void visit(const Value& value, const shape::Pointer& pointer);
  void visit(const Value& value, const shape::Erased& erased);

  /// For the pointer at the start of `value`, which owns nothing and has no extent.
  void visit_unowned(const Value& value, const Plan& target, abi::Address address);

  /// Reports a pointer that must not be followed.
  Target classify(const Plan& target, abi::Address address, bool must_be_defined);

  /// The complete object of which a polymorphic one is a part. Nothing if there is none.
  [[nodiscard]] std::optional<Value> dynamic_value(abi::Address address);

  /// One object, of whichever class derived from `target` it has.
  void follow(const Plan& target, abi::Address address, const Route& route, bool whole_row);
  void follow_dynamic(const Value& object, const Route& route, bool whole_row);
  void follow_exact(const Plan& plan, abi::Address at, const Route& route, bool whole_row);
  void follow_array(const Plan& element, abi::Address address, std::uint64_t count, Route route);

  /// The receiver allocates with the global operator new, so nothing may free the object in another way.
  void check_allocation(const Plan& plan, ReachedBy by);

 private:
  Pass& pass_;
  ContainerWalker& containers_;

  // These save taking the planner's lock for every object.
  std::unordered_map<abi::Address, const Plan*> vtables_;
  std::map<std::pair<abi::Address, std::string_view>, const Plan*> managers_;
};

}  // namespace shipscan::native
