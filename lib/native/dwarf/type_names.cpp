#include "native/dwarf/type_names.hpp"

#include <algorithm>
#include <filesystem>

#include "native/abi/itanium.hpp"
#include "native/dwarf/layout.hpp"
#include "native/dwarf/nvcc_lambdas.hpp"
#include "native/dwarf/type_text.hpp"

namespace shipscan::dwarf {
namespace {

std::string own_name(const Die& die) {
  if (!die.name().empty()) return std::string(die.name());
  if (die.tag() == DW_TAG_namespace) return "(anonymous namespace)";
  if (is_closure(die)) return "lambda";
  // GCC gives an unnamed class the mangled name of its typedef.
  const std::string alias = abi::demangle(std::string(die.text(DW_AT_linkage_name)));
  return alias.empty() ? "(unnamed)" : std::string(split_scopes(alias).back());
}

template <typename Name>
std::string joined_scopes(const Die& type, Name name_of) {
  std::string name = name_of(type);
  for (Die scope = type.scope(); scope && scope.tag() != DW_TAG_subprogram; scope = scope.scope()) {
    name.insert(0, name_of(scope) + "::");
  }
  return tidy(name);
}

// Member typedefs (`value_type`), alias templates and reserved names say less than the type behind them.
bool is_telling(const Die& alias) {
  const std::string_view name = alias.name();
  if (alias.type().name().empty() && alias.type().is_class()) return true;
  return !name.starts_with('_') && name.find('<') == std::string_view::npos && !alias.scope().is_class() &&
         (alias.type().tag() != DW_TAG_typedef || !alias.type().scope().is_class());
}

// NOLINTBEGIN(misc-no-recursion): as deep as the declarator in the source
std::string parameters_of(const Die& function) {
  std::string list;
  for (const Die& parameter : function.children()) {
    if (parameter.tag() != DW_TAG_formal_parameter || parameter.has(DW_AT_artificial)) continue;
    list += (list.empty() ? "" : ", ") + spelled(parameter.type());
  }
  return "(" + list + ")";
}

std::string indirect(const Die& target, const std::string& mark) {
  if (target.tag() != DW_TAG_subroutine_type) return spelled(target) + mark;
  return spelled(target.type()) + "(" + mark + ")" + parameters_of(target);
}

}  // namespace

std::string spelled(const Die& type) {
  switch (type.tag()) {
    case 0:
      return "void";
    case DW_TAG_typedef:
      return is_telling(type) ? qualified_name(type) : spelled(type.type());
    case DW_TAG_const_type: {
      std::string inner = spelled(type.type());
      if (inner.starts_with("const ") && !inner.ends_with('*')) return inner;
      return inner.ends_with('*') ? inner + " const" : "const " + inner;
    }
    case DW_TAG_pointer_type:
      return indirect(type.type(), "*");
    case DW_TAG_reference_type:
      return indirect(type.type(), "&");
    case DW_TAG_rvalue_reference_type:
      return indirect(type.type(), "&&");
    case DW_TAG_ptr_to_member_type:
      return indirect(type.type(), " " + spelled(type.reference(DW_AT_containing_type)) + "::*");
    case DW_TAG_subroutine_type:
      return spelled(type.type()) + parameters_of(type);
    case DW_TAG_array_type: {
      std::string text = spelled(type.type());
      for (const auto& length : array_lengths(type)) text += "[" + (length ? std::to_string(*length) : "") + "]";
      return text;
    }
    default:
      if (is_qualifier(type.tag())) return spelled(type.type());
      if (is_device_lambda(type) || is_host_device_lambda(type)) return nvcc_lambda_name(type);
      if (!is_closure(type)) return familiar(qualified_name(type));
      return "lambda at " + std::filesystem::path(type.file()).filename().string() + ":" +
             std::to_string(type.number(DW_AT_decl_line).value_or(0));
  }
}
// NOLINTEND(misc-no-recursion)

std::string qualified_name(const Die& type) { return joined_scopes(type, own_name); }

std::string template_name(const Die& type) {
  return joined_scopes(type, [](const Die& die) {
    const std::string name = own_name(die);
    return name.substr(0, name.find('<'));
  });
}

std::string identity(const Die& type) {
  std::string text = comparable(qualified_name(type));
  if (is_local(type)) {
    text += "@" + type.file() + ":" + std::to_string(type.number(DW_AT_decl_line).value_or(0)) + ":" +
            std::to_string(type.number(DW_AT_decl_column).value_or(0));
  }
  return text;
}

bool is_local(const Die& type) {
  for (Die die = type; die; die = die.scope()) {
    if (die.tag() == DW_TAG_subprogram || die.name().empty()) return true;
  }
  return false;
}

bool is_closure(const Die& type) {
  if (type.name().starts_with("<lambda")) return true;
  if (!type.is_class() || !type.name().empty() || type.has(DW_AT_export_symbols)) return false;
  // Clang makes a closure an unnamed class. GCC makes it an unnamed struct, whose functions or captures give it away.
  if (type.tag() != DW_TAG_structure_type) return type.tag() == DW_TAG_class_type;
  const std::vector<Die> children = type.children();
  const auto made_up = [](const Die& child) {
    return child.name().ends_with("<lambda>") ||
           (child.name().starts_with("operator()") && child.has(DW_AT_artificial));
  };
  const auto prefixed = [](const Die& child) { return child.tag() != DW_TAG_member || child.name().starts_with("__"); };
  return std::ranges::any_of(children, made_up) ||
         (type.scope().tag() == DW_TAG_subprogram && std::ranges::all_of(children, prefixed));
}

std::string member_name(const Die& member, bool in_closure) {
  std::string name(member.name());
  if (!in_closure) return name;
  if (name.starts_with("__")) name.erase(0, 2);
  return name.substr(0, name.find('#'));  // An element of a captured pack.
}

}  // namespace shipscan::dwarf
