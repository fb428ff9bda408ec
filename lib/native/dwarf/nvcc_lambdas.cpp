#include "native/dwarf/nvcc_lambdas.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>

#include "native/dwarf/module.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::dwarf {
namespace {

std::string_view bare_name(const Die& function) { return function.name().substr(0, function.name().find('<')); }

// __nv_dl_tag<Pointer, &function, number>. With a trailing return type, that type comes before the number.
Die tag_of(const Die& wrapper) {
  const std::vector<Die> arguments = template_arguments(wrapper);
  return arguments.empty() ? Die() : arguments.front().stripped();
}

// As the tag spells it: "Trainer::step".
std::string enclosing_name(const Die& wrapper) {
  const std::string_view tag = tag_of(wrapper).name();
  const std::string_view pointer = first_argument(tag);
  const std::size_t comma =
      pointer.empty() ? std::string_view::npos : tag.find(',', tag.find(pointer) + pointer.size());
  if (comma == std::string_view::npos) return {};
  const std::string rest = "<" + std::string(tag.substr(comma + 1));
  const std::string_view name = first_argument(rest);
  return std::string(name.substr(std::min(name.find_first_not_of(" &"), name.size())));
}

// The tag has an address only if the function was not inlined everywhere.
Die function_by_address(const Die& tag) {
  for (const Die& parameter : tag.children()) {
    const std::span<const Dwarf_Op> value = parameter.expression(DW_AT_location);
    if (!value.empty() && value[0].atom == DW_OP_addr) return tag.module().index().function_at(value[0].number);
  }
  return {};
}

// The type of the tag's pointer to the function.
Die pointer_in(const Die& tag) {
  const std::vector<Die> arguments = template_arguments(tag);
  return arguments.empty() ? Die() : arguments.front().stripped();
}

std::vector<Die> parameter_types(const Die& function) {
  std::vector<Die> types;
  for (const Die& child : function.children()) {
    if (child.tag() == DW_TAG_formal_parameter) types.push_back(child.type());
  }
  return types;
}

Die function_by_name(const Die& tag, std::string_view name) {
  const Die unit = tag.unit();
  std::vector<Die> found{unit};
  for (const std::string_view part : split_scopes(name)) {
    const bool anonymous = part == "{anonymous}" || part == "(anonymous namespace)";
    std::vector<Die> inner;
    for (const Die& scope : found) {
      std::ranges::copy_if(scope.children(), std::back_inserter(inner), [&](const Die& child) {
        if (anonymous) return child.tag() == DW_TAG_namespace && child.name().empty();
        if (child.has(DW_AT_abstract_origin) || child.has(DW_AT_specification)) return false;
        // The tag leaves out the arguments of a member template.
        return child.name() == part || (child.tag() == DW_TAG_subprogram && bare_name(child) == part);
      });
    }
    found = std::move(inner);
  }
  if (found.size() > 1) {
    const std::vector<Die> wanted = parameter_types(pointer_in(tag).type().stripped());
    std::erase_if(found, [&](const Die& overload) {
      return !std::ranges::equal(parameter_types(overload), wanted, is_same_type);
    });
  }
  const auto elsewhere = [&found](const Die& other) {
    return other.number(DW_AT_decl_line) != found[0].number(DW_AT_decl_line);
  };
  if (found.empty() || found[0].tag() != DW_TAG_subprogram || std::ranges::any_of(found, elsewhere)) return {};
  const std::vector<Die> others = unit.children();
  const auto definition = std::ranges::find_if(others, [&](const Die& other) {
    return other.has(DW_AT_specification) && other.reference(DW_AT_specification) == found[0];
  });
  return definition != others.end() ? *definition : found[0];
}

bool is_const_pointer_to(const Die& type, const Die& owner) {
  Die outer = type;
  while (outer.tag() == DW_TAG_typedef) outer = outer.type();
  const Die pointer = outer.stripped();
  return outer.tag() == DW_TAG_const_type && pointer.tag() == DW_TAG_pointer_type && pointer.type().stripped() == owner;
}

bool declares_const_pointer_to(const Die& function, const Die& owner) {
  for (std::vector<Die> open = function.children(); !open.empty();) {
    const Die die = open.back();
    open.pop_back();
    if (die.tag() == DW_TAG_lexical_block) std::ranges::copy(die.children(), std::back_inserter(open));
    if ((die.tag() != DW_TAG_variable && die.tag() != DW_TAG_formal_parameter) || die.number(DW_AT_artificial))
      continue;
    const bool reference = die.type().stripped().tag() == DW_TAG_reference_type;
    if (die.name() != "this" && is_const_pointer_to(reference ? die.type().stripped().type() : die.type(), owner)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool is_device_lambda(const Die& type) { return type.is_class() && type.name().starts_with("__nv_dl_wrapper_t<"); }

bool is_host_device_lambda(const Die& type) {
  return type.is_class() && type.name().starts_with("__nv_hdl_wrapper_t<");
}

std::string nvcc_lambda_name(const Die& wrapper) {
  if (const Die closure = host_closure(wrapper)) return spelled(closure);
  const std::string qualified = without_arguments(tidy(enclosing_name(wrapper)));
  std::string function;
  for (const std::string_view scope : split_scopes(qualified)) {
    // nvcc gives each anonymous namespace a long name.
    if (!scope.starts_with("_GLOBAL__N")) function += (function.empty() ? "" : "::") + std::string(scope);
  }
  return (is_device_lambda(wrapper) ? "__device__ lambda" : "lambda") + (function.empty() ? "" : " in " + function);
}

std::vector<Part> kernel_captures(const Die& wrapper) {
  std::vector<Part> captures;
  while (const std::optional<Part> member = find_member(wrapper, "f" + std::to_string(captures.size() + 1))) {
    const bool wrapped = member->type.stripped().name().starts_with("__nv_lambda_array_wrapper<");
    const std::optional<Part> array = wrapped ? find_member(member->type, "arr") : std::nullopt;
    captures.push_back({array ? array->type : member->type, member->offset});
  }
  return captures;
}

bool is_same_type(Die a, Die b) {
  for (a = a.stripped(), b = b.stripped(); a != b; a = a.type().stripped(), b = b.type().stripped()) {
    const int tag = a.tag();
    const bool compound = tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_array_type;
    if (!compound || tag != b.tag() || array_lengths(a) != array_lengths(b)) return false;
  }
  return true;
}

// It is the argument of the nested class `manager`, and of the constructor.
Die host_closure(const Die& wrapper) {
  for (const Die& child : wrapper.children()) {
    if (!child.name().starts_with("manager<") && !child.name().starts_with("__nv_hdl_wrapper_t<")) continue;
    const std::vector<Die> arguments = template_arguments(child);
    if (!arguments.empty() && arguments.front().stripped().is_class()) return arguments.front().stripped();
  }
  return {};
}

Die function_around(const Die& wrapper) {
  const Die tag = tag_of(wrapper);
  if (!tag) return {};
  const std::string name = enclosing_name(wrapper);
  if (const Die named = function_by_name(tag, name)) return named;
  const Die placed = function_by_address(tag);  // The linker may have folded it with another.
  return placed && name.find(bare_name(placed)) != std::string::npos ? placed : Die();
}

bool is_captured_this(const Die& wrapper, const Die& capture) {
  const Die owner = pointer_in(tag_of(wrapper)).reference(DW_AT_containing_type).stripped();
  if (!owner || !is_const_pointer_to(capture, owner)) return false;
  const auto alike = [&owner](const Part& other) { return is_const_pointer_to(other.type, owner); };
  const Die function = function_around(wrapper);
  return function && std::ranges::count_if(kernel_captures(wrapper), alike) == 1 &&
         !declares_const_pointer_to(function, owner);
}

// They are the static members of __nv_hdl_helper<Tag, ...>. Any unit may be the one that describes them, so the tag is
// known by its name. That can include the pointers of a namesake in another file, which does no harm: each pointer only
// ever gets one value.
std::vector<std::uint64_t> dispatch_pointers(Module& module, const Die& wrapper) {
  const std::string helper = "__nv_hdl_helper<" + std::string(tag_of(wrapper).name()) + ",";
  std::vector<std::uint64_t> addresses;
  for (const auto& [address, variable] : module.index().variables()) {
    // What the linker has discarded is left at 0 or at -1.
    if (address == 0 || address == UINT64_MAX || !variable.name().starts_with("fp_")) continue;
    if (variable.scope().name().starts_with(helper)) addresses.push_back(address);
  }
  std::ranges::sort(addresses);
  return addresses;
}

}  // namespace shipscan::dwarf
