#include "native/plan/library_plans.hpp"

#include <array>
#include <utility>

#include "core/path.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/plan/known_template.hpp"
#include "native/plan/nvcc_plans.hpp"
#include "native/plan/record_plans.hpp"
#include "native/plan/type_plans.hpp"

namespace shipscan::native {
namespace {

using dwarf::Die;
using dwarf::Part;

// The template's values are the size, the rows, the columns and the options. A dimension that is no constant is a
// member.
Plan eigen_storage(const KnownTemplate& type) {
  constexpr std::uint64_t kDontAlign = 2;
  const std::vector<std::uint64_t> values = dwarf::template_values(type.die);
  const Part data = type.member("m_data");
  const Die element = pointee_of(data);
  const std::optional<Part> rows = dwarf::find_member(type.die, "m_rows");
  const std::optional<Part> columns = dwarf::find_member(type.die, "m_cols");
  if (values.size() < 4 || data.offset != 0 || (!rows && !columns)) throw UnknownLayout{};

  const abi::ContainerLayout layout{
      .storage = abi::Storage::matrix,
      .second = (rows ? rows : columns)->offset,
      .third = rows && columns ? columns->offset : 0,
      .factor = values[rows ? 2 : 1],
      .allocator = (values[3] & kDontAlign) != 0 ? abi::Allocator::malloc : abi::Allocator::eigen};
  Planner& planner = *type.planner;
  Plan elements = pointer_plan(planner, shape::Pointer::Kind::raw, element, Hint::none);
  elements.shape = shape::Container{shape::Container::Kind::owner, layout, planner.lazy(element),
                                    planner.keep(core::Edge{std::string(core::kAnyElement)})};
  std::vector<Part> dimensions;
  if (rows) dimensions.push_back(*rows);
  if (columns) dimensions.push_back(*columns);
  return type.with_extras(std::move(elements), 0, dimensions);
}

// A tag, and a union whose pointers own what std::allocator gave them. The members are in the order of the tags.
Plan json_value(const KnownTemplate& type) {
  constexpr auto kMembers = std::to_array<std::string_view>(
      {"object", "array", "string", "boolean", "number_integer", "number_unsigned", "number_float", "binary"});
  const std::string inside = dwarf::find_member(type.die, "m_data") ? "m_data." : "";
  const Part tag = type.member(inside + "m_type");
  if (dwarf::find_member(type.die, "m_parent") || type.plan({}).size != 2 * abi::kWord) throw UnknownLayout{};
  Planner& planner = *type.planner;
  if (refuse_allocator(planner, argument_of(pointee_of(type.member(inside + "m_value.array")), 1)) != nullptr) {
    throw UnknownLayout{};
  }

  std::vector<Field> alternatives(1);  // null
  for (const std::string_view name : kMembers) {
    const Part member = type.member(inside + "m_value." + std::string(name));
    const Plan* plan = &planner.plan_of(member.type);
    if (!plan->plain) {
      plan = planner.keep(pointer_plan(planner, shape::Pointer::Kind::unique, pointee_of(member), Hint::none));
    }
    alternatives.push_back({plan, member.offset});
  }
  return type.plan(shape::Choice{tag.offset, planner.plan_of(tag.type).size, std::move(alternatives)});
}

Plan boost_optional(const KnownTemplate& type) {
  const Die held = argument_of(type.die, 0);
  if (held.stripped().tag() == DW_TAG_reference_type) throw UnknownLayout{};
  const std::optional<Part> flag = dwarf::find_member(type.die, "m_initialized");
  const Part value = type.member(flag ? "m_storage" : "storage.storage_");
  return type.plan(shape::Choice{(flag ? *flag : type.member("storage.init_")).offset,
                                 1,
                                 {{}, {&type.planner->plan_of(held, type.hint), value.offset}}});
}

constexpr auto kLibraryTypes = std::to_array<TemplateRow>({
    {"Eigen::DenseStorage", eigen_storage},
    {"nlohmann::basic_json", json_value},
    {"boost::optional", boost_optional},
    {"__nv_dl_wrapper_t", device_lambda_plan},
    {"__nv_hdl_wrapper_t", host_device_lambda_plan},
});

}  // namespace

std::optional<Plan> library_plan(Planner& planner, const Die& type, Hint hint) {
  try {
    return plan_from_table(kLibraryTypes, {&planner, type, hint, dwarf::template_name(type)});
  } catch (const UnknownLayout&) {
    return std::nullopt;
  }
}

}  // namespace shipscan::native
