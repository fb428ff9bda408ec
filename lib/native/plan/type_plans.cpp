#include "native/plan/type_plans.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/path.hpp"
#include "native/dwarf/layout.hpp"
#include "native/dwarf/lifetime.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_search.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/adapter.hpp"
#include "native/plan/address_slots.hpp"
#include "native/plan/descriptor_names.hpp"
#include "native/plan/known_types.hpp"
#include "native/plan/library_plans.hpp"
#include "native/plan/library_support.hpp"
#include "native/plan/record_plans.hpp"
#include "native/plan/refusals.hpp"
#include "native/plan/standard_plans.hpp"

namespace shipscan::native {
namespace {

using dwarf::Die;
using PointerKind = shape::Pointer::Kind;

std::size_t size_of(const Die& type) { return type.number(DW_AT_byte_size).value_or(0); }

Plan sized(const Die& type, Shape shape, std::size_t size) {
  Plan plan{.type = {dwarf::spelled(type)}, .shape = std::move(shape), .size = size, .data_size = size};
  plan.identity = dwarf::comparable(plan.type.name);
  plan.alignment = type ? dwarf::alignment_of(type) : 1;
  plan.plain = plan.as<shape::Bytes>() != nullptr;
  return plan;
}

Plan number_plan(const Die& type, Hint hint) {
  const auto encoding = type.number(DW_AT_encoding);
  const bool integer = encoding == DW_ATE_signed || encoding == DW_ATE_unsigned;
  if ((hint != Hint::descriptor && hint != Hint::perhaps) || !integer || size_of(type) > abi::kWord) {
    return sized(type, shape::Bytes{}, size_of(type));
  }
  Plan plan = sized(type, shape::Descriptor{hint == Hint::perhaps ? STDERR_FILENO + 1 : 0}, size_of(type));
  plan.hinted = true;
  return plan;
}

Plan enum_plan(Planner& planner, const Die& type, Hint hint) {
  const auto& handles = planner.declarations().handles_by_type;
  const auto handle = handles.empty() ? handles.end() : handles.find(dwarf::identity(type));
  const std::size_t size = size_of(type) != 0 ? size_of(type) : planner.plan_of(type.type()).size;
  if (handle == handles.end()) {
    // `enum class Fd : int { none = -1 }` is a strong typedef. An enum with more values is a choice among them.
    const bool named =
        hint == Hint::descriptor || (hint != Hint::ignore_names && hint_of_type(type.name()) == Hint::descriptor);
    if (!named || type.children().size() > 1 || size > abi::kWord) return sized(type, shape::Bytes{}, size);
    Plan plan = sized(type, shape::Descriptor{0}, size);
    plan.hinted = true;
    return plan;
  }
  Plan plan = sized(type, scalar_handle(handle->second.problem, size), size);
  plan.declaration = handle_declaration(handle->first);
  return plan;
}

Plan typedef_plan(Planner& planner, const Die& type, Hint hint) {
  const Hint own = hint == Hint::ignore_names || hint == Hint::descriptor ? Hint::none : hint_of_type(type.name());
  Plan plan = planner.plan_of(type.type(), own != Hint::none ? own : hint);
  const std::string name = dwarf::qualified_name(type);
  if (auto handle = known_typedef(planner.declarations(), name, plan)) {
    if (planner.declarations().handles_by_name.contains(name)) plan.declaration = handle_declaration(name);
    plan.origin = {};
    plan.shape = std::move(*handle);
    plan.plain = plan.raw_storage = plan.scanned_in_bulk = false;
    plan.slots.clear();
  }
  plan.type.name = dwarf::spelled(type);
  return plan;
}

Plan array_plan(Planner& planner, const Die& type, Hint hint) {
  constexpr std::size_t kSmallestStorage = 4;
  const Plan* element = &planner.plan_of(type.type(), element_hint(hint));
  const auto lengths = dwarf::array_lengths(type);
  std::string name = element->type.name;
  const std::size_t brackets = name.size();
  Plan plan;
  for (auto length = lengths.rbegin(); length != lengths.rend(); ++length) {
    if (length->value_or(0) == 0) {  // A length of 0 is the old way to write a flexible array member.
      return sized(type, unsupported("nothing says how long this array is", "use a std::vector or a std::span"), 0);
    }
    if (length != lengths.rbegin()) element = planner.keep(plan);
    const std::uint64_t count = **length;
    plan = sized(type, shape::Array{element, count, planner.keep(core::Edge{std::string(core::kAnyElement)})},
                 count * element->size);
    plan.type.name = name.insert(brackets, "[" + std::to_string(count) + "]");
    plan.plain = element->plain;
    if (plan.plain) add_slot(plan, nested_slot({element, 0, plan.as<shape::Array>()->edge}, count));
    plan.counted_in_arrays = element->counted_in_arrays;
    plan.holds_constructed = has_constructed(*element);
    plan.raw_storage = element->raw_storage || (element->plain && element->size == 1 && count >= kSmallestStorage);
  }
  return plan;
}

// Whether `start` is the class's name, or its name up to some point in its template arguments.
bool is_named(const std::string& name, std::string_view start) {
  if (start.find('<') == std::string_view::npos) return name == start;
  return name.starts_with(start) && dwarf::split_scopes(name).size() == dwarf::split_scopes(start).size();
}

std::optional<shape::Adapted> adapted(Planner& planner, const Die& type, const std::string& name) {
  for (const AdapterRule* rule : planner.declarations().adapters) {
    const auto match =
        std::ranges::find_if(rule->types, [&name](std::string_view start) { return is_named(name, start); });
    if (match == rule->types.end()) continue;
    shape::Adapted shape{rule, static_cast<std::size_t>(match - rule->types.begin()), {}};
    for (const Die& argument : dwarf::template_arguments(type)) shape.arguments.push_back(planner.lazy(argument));
    return shape;
  }
  return std::nullopt;
}

bool is_opened_by_adapter(const Declarations& declarations, const std::string& name) {
  return std::ranges::any_of(declarations.adapters, [&name](const AdapterRule* rule) {
    return std::ranges::count(rule->open_members, name, &AdapterRule::OpenMember::type) != 0;
  });
}

std::optional<Plan> declared_plan(Planner& planner, const Die& type) {
  const Declarations& declarations = planner.declarations();
  if (declarations.handles_by_type.empty() && declarations.codecs.empty()) return std::nullopt;
  const std::string identity = dwarf::identity(type);
  if (const auto found = declarations.codecs.find(identity); found != declarations.codecs.end()) {
    return coded_plan(planner, found->second, codec_declaration(identity));
  }
  const auto handle = declarations.handles_by_type.find(identity);
  if (handle == declarations.handles_by_type.end()) return std::nullopt;
  return Plan{.type = {}, .shape = handle->second, .declaration = handle_declaration(identity)};
}

// A class that is not read member by member, for which a declaration is enough.
std::optional<Plan> named_plan(Planner& planner, const Die& type, const std::string& name) {
  const Declarations& declarations = planner.declarations();
  if (auto declared = declared_plan(planner, type)) return declared;
  if (auto shape = adapted(planner, type, name)) return Plan{.type = {}, .shape = std::move(*shape)};
  return is_opened_by_adapter(declarations, name) ? std::nullopt : known_class(declarations, name);
}

// Code in `Base<Derived>` casts `this` to the derived class, so that is what a pointer to the base ships.
void find_derived(Planner& planner, const Die& base, Plan& plan) {
  for (const Die& argument : dwarf::template_arguments(base)) {
    if (!argument.stripped().is_class()) continue;
    for (const dwarf::Part& part : dwarf::bases_of(argument)) {
      if (part.type != base) continue;
      plan.derived = planner.lazy(argument);
      plan.offset_in_derived = part.offset;
    }
  }
}

Plan class_plan(Planner& planner, const Die& type, Hint hint) {
  const std::string name = dwarf::qualified_name(type);
  std::optional<Plan> plan = named_plan(planner, type, name);
  auto* handle = plan ? std::get_if<shape::Handle>(&plan->shape) : nullptr;
  if (handle != nullptr && handle->has_members) {
    if (type.is_declaration()) {
      plan.reset();
    } else {
      Plan closed = record_plan(planner, type, Hint::ignore_names);
      closed.slots.clear();
      handle->closed = planner.keep(std::move(closed));
    }
  }
  if (!plan && type.is_declaration()) {
    const dwarf::Lookup definition = dwarf::definition_of(planner.program(), type);
    if (definition.type) return planner.plan_of(definition.type, hint);
    const bool incomplete = definition.outcome == dwarf::Lookup::Outcome::undescribed;
    plan = Plan{.type = {}, .shape = shape::Refused{problem_of(definition, name), incomplete}};
  }
  if (!plan) plan = inherited_codec_plan(planner, type);
  const bool by_members = !plan;
  if (plan && !type.is_declaration()) {
    plan->size = plan->data_size = size_of(type);
    plan->polymorphic = plan->polymorphic || type.has(DW_AT_containing_type);
  }
  if (!plan) plan = standard_plan(planner, type, hint);
  if (!plan) plan = library_plan(planner, type, hint);
  if (!plan) plan = record_plan(planner, type, hint);

  plan->type = planner.label_of(type);
  plan->identity = dwarf::comparable(name);
  plan->alignment = dwarf::alignment_of(type);
  plan->is_class = true;
  plan->singleton |=
      name == "std::type_info" || name == "std::error_category" || name == "std::source_location::__impl";
  if (!plan->polymorphic && !plan->type.library) find_derived(planner, type, *plan);
  const auto& singles = planner.declarations().singles;
  plan->single =
      (is_standard(name) && name.ends_with("mutex")) || (!singles.empty() && singles.contains(dwarf::identity(type)));
  plan->counted_in_arrays = !dwarf::is_trivially_destructible(type);
  if (!is_standard(name)) {
    plan->written_destructor = dwarf::has_written_destructor(type);
    plan->frees_hidden = plan->written_destructor && !has_data_pointer(*plan);
    plan->own_allocation = dwarf::has_own_operator_delete(type);
  }
  if (by_members) apply_library_support(planner, type, hint, *plan);
  return std::move(*plan);
}

Plan indirection_plan(Planner& planner, const Die& type, Hint hint) {
  if (type.type().stripped().tag() == DW_TAG_subroutine_type) {
    const bool method = type.tag() == DW_TAG_ptr_to_member_type;
    return sized(type, shape::Code{method ? shape::Code::Kind::method : shape::Code::Kind::function},
                 method ? 2 * abi::kWord : abi::kWord);
  }
  if (type.tag() == DW_TAG_ptr_to_member_type) return sized(type, shape::Bytes{}, abi::kWord);
  const PointerKind kind = type.tag() == DW_TAG_pointer_type ? PointerKind::raw : PointerKind::reference;
  return sized(type, pointer_plan(planner, kind, type.type(), hint).shape, abi::kWord);
}

Plan plan_by_tag(Planner& planner, const Die& type, Hint hint) {
  if (type.is_class()) return class_plan(planner, type, hint);
  switch (type.tag()) {
    case 0:
      return sized(type, shape::Refused{{Code::opaque_pointer}, true}, 0);
    case DW_TAG_base_type:
      return number_plan(type, hint);
    case DW_TAG_enumeration_type:
      return enum_plan(planner, type, hint);
    case DW_TAG_unspecified_type:  // std::nullptr_t
      return sized(type, shape::Bytes{}, abi::kWord);
    case DW_TAG_typedef:
      return typedef_plan(planner, type, hint);
    case DW_TAG_array_type:
      return array_plan(planner, type, hint);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_ptr_to_member_type:
      return indirection_plan(planner, type, hint);
    default:
      return sized(type, unsupported(""), size_of(type));
  }
}

}  // namespace

const Plan* make_plan(Planner& planner, const Die& type, Hint hint) {
  if (dwarf::is_qualifier(type.tag())) return &planner.plan_of(type.type(), hint);
  Plan plan = plan_by_tag(planner, type, hint);
  // A typedef or a declaration keeps the origin of the definition, whose library the receiver must have.
  if (plan.origin.module == nullptr) plan.origin = Planner::origin_of(type, hint);
  return planner.keep(std::move(plan));
}

Plan pointer_plan(Planner& planner, PointerKind kind, const Die& target, Hint hint) {
  return {.type = {dwarf::spelled(target) + "*"},
          .shape = shape::Pointer{kind, planner.lazy(target, hint == Hint::ignore_names ? Hint::none : hint)},
          .size = abi::kWord,
          .data_size = abi::kWord,
          .alignment = abi::kWord};
}

Hint element_hint(Hint hint) {
  if (hint == Hint::descriptors) return Hint::descriptor;
  return hint == Hint::perhaps_many ? Hint::perhaps : hint;
}

}  // namespace shipscan::native
