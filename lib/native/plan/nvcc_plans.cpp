#include "native/plan/nvcc_plans.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "native/dwarf/nvcc_lambdas.hpp"
#include "native/plan/nvcc_wrapper_codec.hpp"
#include "native/plan/record_plans.hpp"
#include "native/plan/type_plans.hpp"

namespace shipscan::native {
namespace {

// The debug info has neither a name nor a line for it, only the line of the function around the lambda.
const core::Edge* unnamed_capture(const KnownTemplate& wrapper, const std::string& name) {
  core::Edge edge{name};
  const dwarf::Die function = dwarf::function_around(wrapper.die);
  if (const auto line = function.number(DW_AT_decl_line)) {
    edge.owner = &wrapper.planner->label_of(wrapper.die);
    edge.location = Location{function.file(), static_cast<int>(*line), 0, "", name, std::string(kCaptured)};
  }
  return wrapper.planner->keep(std::move(edge));
}

std::string by_position(std::size_t index) { return "capture" + std::to_string(index + 1); }

// Whether it needs care, and yet a copy of it has the same bytes.
bool is_copied_as_bytes(const Plan& plan) {
  const Plan* single = &plan;
  while (const auto* array = single->as<shape::Array>()) single = array->element;
  if (const auto* pointer = single->as<shape::Pointer>()) {
    return pointer->kind == shape::Pointer::Kind::raw || pointer->kind == shape::Pointer::Kind::reference;
  }
  if (const auto* container = single->as<shape::Container>()) return container->kind == shape::Container::Kind::view;
  const auto* handle = single->as<shape::Handle>();
  return single->as<shape::Descriptor>() != nullptr || (handle != nullptr && handle->is_live && !handle->closed);
}

// What is left to ship of a value without such parts, which go to `parts`. Null if nothing is.
// NOLINTNEXTLINE(misc-no-recursion): as deep as types are nested by value
const Plan* without_copied_parts(Planner& planner, const Plan& plan, std::size_t offset,
                                 std::vector<WrapperLayout::Bytes>& parts) {
  if (is_copied_as_bytes(plan)) {
    parts.push_back({offset, plan.data_size});
    return nullptr;
  }
  // A class that frees what it points at also makes a copy of that.
  if (plan.plain || plan.as<shape::Record>() == nullptr || plan.written_destructor) return &plan;
  Plan rest = plan;
  auto& record = std::get<shape::Record>(rest.shape);
  record.plain_fields.clear();  // The size tree names them once, in the closure.
  for (Field& field : record.steps) {
    field.plan = without_copied_parts(planner, *field.plan, offset + field.offset, parts);
  }
  std::erase_if(record.steps, [](const Field& field) { return field.plan == nullptr; });
  const bool empty = record.steps.empty() && record.runs.empty() && record.virtual_bases.empty();
  return empty ? nullptr : planner.keep(std::move(rest));
}

const core::Edge* edge_at(const Plan& closure, std::size_t offset) {
  const auto* record = closure.as<shape::Record>();
  if (record == nullptr) return nullptr;
  const auto field = std::ranges::find(record->steps, offset, &Field::offset);
  return field != record->steps.end() ? field->edge : nullptr;
}

// The wrapper holds each capture a second time, for kernels. Pointers and handles are taken from the closure on the
// receiver, so that each is walked and reported once.
void add_kernel_captures(const KnownTemplate& wrapper, const dwarf::Die& closure, std::vector<Field>& fields,
                         WrapperLayout& layout) {
  Planner& planner = *wrapper.planner;
  const std::vector<dwarf::Part> captures = dwarf::kernel_captures(wrapper.die);
  std::vector<std::size_t> named;
  for (std::size_t index = 0; index < captures.size(); ++index) {
    const auto& [type, offset] = captures[index];
    const Plan* plan = &planner.plan_of(type);
    if (plan->plain) {
      const Plan bytes{.type = {}, .size = plan->data_size, .data_size = plan->data_size, .plain = true};
      fields.push_back({planner.keep(bytes), offset});
      continue;
    }
    WrapperLayout::Mirror mirror{offset, {}, {}};
    const core::Edge* edge = nullptr;
    for (const dwarf::Die& member : closure.children()) {
      if (!dwarf::is_data_member(member) || !dwarf::is_same_type(member.type(), type)) continue;
      const std::size_t original = mirror.candidates.emplace_back(dwarf::offset_of(member));
      if (edge != nullptr || std::ranges::count(named, original) != 0) continue;
      edge = edge_at(planner.plan_of(closure), named.emplace_back(original));
    }
    if (!mirror.candidates.empty()) plan = without_copied_parts(planner, *plan, 0, mirror.parts);
    if (!mirror.parts.empty()) layout.mirrors.push_back(std::move(mirror));
    if (plan == nullptr) continue;
    fields.push_back({plan, offset, edge != nullptr ? edge : unnamed_capture(wrapper, by_position(index))});
  }
}

// The executable's copies of a library's statics take their place.
std::vector<abi::Address> loaded_dispatch_pointers(const KnownTemplate& wrapper) {
  std::vector<dwarf::Module*> modules{&wrapper.die.module(), &wrapper.planner->program().executable()};
  if (modules.front() == modules.back()) modules.pop_back();
  std::vector<abi::Address> pointers;
  for (dwarf::Module* module : modules) {
    for (const std::uint64_t address : dwarf::dispatch_pointers(*module, wrapper.die)) {
      pointers.push_back(module->bias() + address);
    }
  }
  return pointers;
}

}  // namespace

Plan device_lambda_plan(const KnownTemplate& wrapper) {
  Planner& planner = *wrapper.planner;
  const std::vector<dwarf::Part> captures = dwarf::kernel_captures(wrapper.die);
  const Plan members = record_plan(planner, wrapper.die, Hint::none);
  const auto* record = members.as<shape::Record>();
  if (record == nullptr) throw UnknownLayout{};

  std::vector<Field> fields;
  for (std::size_t index = 0; index < captures.size(); ++index) {
    const auto& [type, offset] = captures[index];
    Field field{&planner.plan_of(type), offset};
    const auto member = std::ranges::find(record->steps, offset, &Field::offset);
    const bool declared = member != record->steps.end() && (member->extent != nullptr || is_constructed(*member->plan));
    const bool is_this = !declared && dwarf::is_captured_this(wrapper.die, type);
    if (declared) field = *member;
    if (is_this) {
      field.plan = planner.keep(pointer_plan(planner, shape::Pointer::Kind::reference, type.stripped().type(), {}));
    }
    field.edge = unnamed_capture(wrapper, is_this ? "this" : by_position(index));
    fields.push_back(field);
  }
  return plan_of_fields(fields, members.size);
}

Plan host_device_lambda_plan(const KnownTemplate& wrapper) {
  Planner& planner = *wrapper.planner;
  WrapperLayout layout{loaded_dispatch_pointers(wrapper)};
  std::vector<Field> fields;
  // With no captures there is no closure, only a static pointer to a function. If nothing calls that, it may be gone.
  if (const std::optional<dwarf::Part> data = dwarf::find_member(wrapper.die, "data")) {
    const dwarf::Die closure = dwarf::host_closure(wrapper.die);
    if (!closure || layout.dispatch_pointers.empty()) throw UnknownLayout{};
    layout.closure_offset = data->offset;
    fields.push_back({planner.keep(pointer_plan(planner, shape::Pointer::Kind::unique, closure, {})), data->offset});
    add_kernel_captures(wrapper, closure, fields, layout);
  }
  if (!layout.dispatch_pointers.empty()) fields.push_back({&wrapper_codec(layout)});
  return plan_of_fields(fields, wrapper.plan({}).size);
}

}  // namespace shipscan::native
