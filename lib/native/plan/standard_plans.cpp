#include "native/plan/standard_plans.hpp"
#include "native/dwarf/nvcc_lambdas.hpp"

#include <utility>

#include "native/dwarf/type_names.hpp"
#include "native/plan/known_template.hpp"
#include "native/plan/known_types.hpp"
#include "native/plan/record_plans.hpp"
#include "native/plan/refusals.hpp"

namespace shipscan::native {

using dwarf::Die;
using dwarf::Part;

Part KnownTemplate::member(std::string_view path) const {
  const std::optional<Part> part = dwarf::find_member(die, path);
  if (!part) throw UnknownLayout{};
  return *part;
}

Plan KnownTemplate::plan(Shape shape) const {
  const std::size_t size = die.number(DW_AT_byte_size).value_or(0);
  return {.type = {}, .shape = std::move(shape), .size = size, .data_size = size};
}

Plan KnownTemplate::with_extras(Plan main, std::size_t offset, const std::vector<Part>& extras) const {
  std::vector<Field> fields;
  for (const Part& extra : extras) {
    if (dwarf::is_empty_class(extra.type) && !dwarf::is_host_device_lambda(extra.type.stripped())) continue;
    fields.push_back({&planner->plan_of(extra.type), extra.offset});
  }
  if (fields.empty() && offset == 0) return plan(std::move(main.shape));
  fields.insert(fields.begin(), {planner->keep(std::move(main)), offset});
  return plan(plan_of_fields(fields, plan({}).size).shape);
}

Die argument_of(const Die& type, std::size_t index) {
  const std::vector<Die> arguments = dwarf::template_arguments(type);
  if (index >= arguments.size()) throw UnknownLayout{};
  return arguments[index];
}

Die pointee_of(const Part& pointer) {
  if (pointer.type.stripped().tag() != DW_TAG_pointer_type) throw UnknownLayout{};
  return pointer.type.stripped().type();
}

std::vector<Part> parts_of_type(const Part& whole, const Die& wanted) {
  std::vector<Part> found;
  const std::string name = dwarf::spelled(wanted.stripped());
  for (std::vector<Part> open{whole}; !open.empty();) {
    const Part part = open.back();
    open.pop_back();
    const Die type = part.type.stripped();
    if (dwarf::spelled(type) == name) {
      found.push_back(part);
    } else if (type.is_class() && (type.name().empty() || is_standard(dwarf::template_name(type)))) {
      for (const Die& child : type.children()) {
        if (!dwarf::is_data_member(child) && child.tag() != DW_TAG_inheritance) continue;
        open.push_back({child.type(), part.offset + dwarf::offset_of(child)});
      }
    }
  }
  return found;
}

const Plan* refuse_allocator(Planner& planner, const Die& allocator) {
  const std::string name = dwarf::template_name(allocator.stripped());
  if (name == "std::allocator" || name == "__gnu_cxx::new_allocator") return nullptr;
  return planner.keep(Plan{
      .type = {},
      .shape =
          unsupported("this has an allocator of its own, which shipscan cannot call here",
                      "copy the elements into a container with the default allocator, or give the type a codec with "
                      "shipscan::declare_codec; under Clang, "
                      "one without state may only need <shipscan/libraries.hpp> before the code that uses the type")});
}

std::optional<Plan> standard_plan(Planner& planner, const Die& type, Hint hint) {
  const KnownTemplate standard{&planner, type, hint, dwarf::template_name(type)};
  if (!is_standard(standard.name)) return std::nullopt;
  try {
    if (standard.name.starts_with("std::__debug::")) throw UnknownLayout{};
    std::optional<Plan> plan = container_plan(standard);
    return plan ? plan : holder_plan(standard);
  } catch (const UnknownLayout&) {
    return standard.plan(unsupported("this " + standard.name + " is laid out in a way that shipscan does not know",
                                     "build with libstdc++'s default ABI and pointers, and without _GLIBCXX_DEBUG"));
  }
}

}  // namespace shipscan::native
