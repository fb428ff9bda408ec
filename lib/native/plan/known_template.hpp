// What the builders of known templates' plans share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "native/dwarf/die.hpp"
#include "native/dwarf/layout.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

/// Thrown where a type lacks a member that its builder relies on.
struct UnknownLayout {};

/// One instance of a known template, being planned.
struct KnownTemplate {
  Planner* planner;
  dwarf::Die die;
  Hint hint;
  std::string name;  ///< Without template arguments.

  [[nodiscard]] dwarf::Part member(std::string_view path) const;

  /// A plan of this type's size.
  [[nodiscard]] Plan plan(Shape shape) const;

  /// A record of `main` and those of `extras` that hold any data: deleters, comparators, hashers.
  [[nodiscard]] Plan with_extras(Plan main, std::size_t offset, const std::vector<dwarf::Part>& extras) const;
};

[[nodiscard]] dwarf::Die argument_of(const dwarf::Die& type, std::size_t index);
[[nodiscard]] dwarf::Die pointee_of(const dwarf::Part& pointer);

/// The members and bases of type `wanted` within the standard library's own parts of `whole`.
[[nodiscard]] std::vector<dwarf::Part> parts_of_type(const dwarf::Part& whole, const dwarf::Die& wanted);

/// A refused plan unless the allocator is the default one.
[[nodiscard]] const Plan* refuse_allocator(Planner& planner, const dwarf::Die& allocator);

struct TemplateRow {
  std::string_view name;
  Plan (*build)(const KnownTemplate&);
};

/// Nothing if no row has the template's name.
[[nodiscard]] inline std::optional<Plan> plan_from_table(std::span<const TemplateRow> rows, const KnownTemplate& type) {
  const auto row = std::ranges::find(rows, type.name, &TemplateRow::name);
  return row != rows.end() ? std::optional(row->build(type)) : std::nullopt;
}

[[nodiscard]] std::optional<Plan> container_plan(const KnownTemplate& type);
[[nodiscard]] std::optional<Plan> holder_plan(const KnownTemplate& type);

}  // namespace shipscan::native
