// Follows plans with no object: into every alternative, element and pointer target that a value could have.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/recorder.hpp"
#include "native/plan/plan.hpp"
#include "native/static_check/declared.hpp"
#include "native/static_check/derived_classes.hpp"

namespace shipscan::static_check {

/// A member that can hold a handle is an error. One that is fine or not by its value alone is `needs-run`.
class TypeWalker {
 public:
  TypeWalker(core::Recorder& recorder, const Declared& declared, DerivedClasses& derived)
      : recorder_(&recorder), declared_(&declared), derived_(&derived) {}

  void walk(const native::Plan& plan) { visit(plan, nullptr); }

 private:
  // The classes whose own members have been looked at for one object, so that derived classes do not repeat them.
  using Covered = std::set<std::string>;

  void visit(const native::Plan& plan, Covered* covered);
  void visit_shape(const native::Plan& plan, Covered* covered);
  void visit_record(const native::Plan& plan, const native::shape::Record& record, Covered& covered);
  void visit_field(const native::Field& field, Covered& covered);
  void visit_part(const core::Edge& edge, const native::Plan& plan);
  void visit_handle(const native::Plan& plan, const native::shape::Handle& handle);
  void visit_descriptor(const native::shape::Descriptor& descriptor);
  void visit_pointer(const native::shape::Pointer& pointer);
  void follow(const native::Plan& target, bool one_object);

  void report(const core::Problem& problem);
  void can_hold(const core::Problem& handle);
  void needs_run(const std::string& question, const std::string& help = {});

  core::Recorder* recorder_;
  const Declared* declared_;
  DerivedClasses* derived_;
  std::vector<const void*> open_;          // The classes that enclose the current value.
  std::vector<std::string> suppositions_;  // The derived classes that pointers on the way are taken to lead to.
  std::map<const void*, std::size_t> visits_;
};

}  // namespace shipscan::static_check
