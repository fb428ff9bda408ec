// Follows plans with no object: into every alternative, element and pointer target that a value could have.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"
#include "native/static_check/class_numbers.hpp"
#include "native/static_check/declared.hpp"
#include "native/static_check/derived_classes.hpp"
#include "native/static_check/type_graph.hpp"

namespace shipscan::static_check {

/// A member that can hold a handle is an error. One that is fine or not by its value alone is `needs-run`.
class TypeWalker {
 public:
  TypeWalker(native::Planner& planner, const Declared& declared, DerivedClasses& derived, ClassNumbers& numbers)
      : planner_(&planner), declared_(&declared), derived_(&derived), numbers_(&numbers) {}

  /// Adds what a value of this type can reach to the graph. Each type is walked once, however many roots reach it.
  [[nodiscard]] const Node& walk(const native::Plan& plan);

  [[nodiscard]] const TypeGraph& graph() const { return graph_; }

 private:
  // The classes whose own members have been looked at for one object, so that derived classes do not repeat them.
  using Covered = std::set<std::string>;

  struct Value {
    const native::Plan& plan;
    Node& node;
    Covered& covered;
  };

  // A target is what a pointer to the type leads to, which may be of a derived class.
  enum class Role : bool { value, target };
  struct Task {
    const native::Plan* plan;
    Node* node;
    Role role;
  };

  [[nodiscard]] Node& add_node();
  [[nodiscard]] const Node& node_of(const native::Plan& plan, Role role = Role::value);
  void visit(const Value& value);
  void visit_target(const Value& target);

  // One for each shape, and none for the rest: a new shape does not compile until it is decided on here.
  void visit(const Value& value, const native::shape::Record& record);
  void visit(const Value& value, const native::shape::Array& array);
  void visit(const Value& value, const native::shape::Choice& choice);
  void visit(const Value& value, const native::shape::Container& container);
  void visit(const Value& value, const native::shape::Collection& collection);
  void visit(const Value& value, const native::shape::Pointer& pointer);
  void visit(const Value& value, const native::shape::Shared& shared);
  void visit(const Value& value, const native::shape::Handle& handle);
  static void visit(const Value& value, const native::shape::Descriptor& descriptor);
  static void visit(const Value& value, const native::shape::Refused& refused);
  static void visit(const Value& value, const native::shape::Erased& erased);
  static void visit(const Value& value, const native::shape::Union& shape);
  static void visit(const Value& value, const native::shape::Coded& coded);
  static void visit(const Value& value, const native::shape::Adapted& adapted);
  static void visit(const Value& /*value*/, const native::shape::Bytes& /*bytes*/) {}
  static void visit(const Value& /*value*/, const native::shape::Code& /*code*/) {}
  static void visit(const Value& /*value*/, const native::shape::Text& /*text*/) {}
  static void visit(const Value& /*value*/, const native::shape::Rebuilt& /*rebuilt*/) {}

  void add_field(const Value& holder, const native::Field& field);
  void add_slot(Node& holder, const native::AddressSlot& slot);
  void add_part(Node& holder, const core::Edge* edge, const native::Plan& plan);
  void add_class(const Value& object, const native::Plan& plan, const core::Type* supposed = nullptr);
  void follow(Node& pointer, const native::Plan& target, bool one_object);

  native::Planner* planner_;
  const Declared* declared_;
  DerivedClasses* derived_;
  ClassNumbers* numbers_;
  TypeGraph graph_;
  std::map<std::pair<const native::Plan*, Role>, const Node*> by_plan_;
  std::map<std::pair<std::size_t, Role>, const Node*> by_class_;
  std::deque<Task> tasks_;
};

}  // namespace shipscan::static_check
