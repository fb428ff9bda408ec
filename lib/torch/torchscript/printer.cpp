#include "torch/torchscript/printer.hpp"

#include <ATen/core/custom_class.h>
#include <ATen/core/enum_type.h>
#include <torch/csrc/jit/serialization/python_print.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "torch/torchscript/format.hpp"

namespace shipscan::torch_adapter::script {
namespace {

std::string mark_for(const c10::NamedTypePtr& type, Printed& printed) {
  auto use = std::ranges::find_if(printed.uses, [&](const auto& known) { return is_same_type(*known, *type); });
  if (use == printed.uses.end()) use = printed.uses.insert(use, type);
  return kTypeMark + std::to_string(use - printed.uses.begin()) + kTypeMark;
}

// Type::cast() does not count an enum as a NamedType.
c10::NamedTypePtr as_named(const c10::Type& type) {
  if (const auto enumeration = type.cast<c10::EnumType>()) return std::const_pointer_cast<c10::EnumType>(enumeration);
  return std::const_pointer_cast<c10::NamedType>(type.cast<c10::NamedType>());
}

c10::TypePrinter marker_for(Printed& printed) {
  return [&printed](const c10::Type& type) -> std::optional<std::string> {
    const c10::NamedTypePtr named = as_named(type);
    if (!named || !named->name() || is_custom_class(type)) return std::nullopt;
    return mark_for(named, printed);
  };
}

// A string literal, a dotted name, or else one character.
std::string_view first_token(std::string_view text) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  std::size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return text.substr(0, end + 1);
  }
  while (in_name(text[0]) && end < text.size() && in_name(text[end])) ++end;
  return text.substr(0, end);
}

// LibTorch prints some constants, such as an enum's members, without asking the type printer.
std::string marked(std::string_view token, const torch::jit::PrintDepsTable& needed, Printed& printed) {
  c10::NamedTypePtr found;
  for (std::size_t i = 0; i < needed.size(); ++i) {
    const c10::NamedTypePtr& type = needed[i];
    const std::string_view name = type->kind() == c10::TypeKind::EnumType ? token.substr(0, token.rfind('.')) : token;
    const std::string& own = type->name()->qualifiedName();
    if ((own != token && own != name) || is_custom_class(*type)) continue;
    if (found && !is_same_type(*found, *type)) throw std::runtime_error("it uses two types of one name");
    found = type;
  }
  if (!found) return std::string(token);
  return mark_for(found, printed).append(token.substr(found->name()->qualifiedName().size()));
}

}  // namespace

Printed print_annotation(const c10::TypePtr& type) {
  Printed printed;
  printed.text = type->annotation_str(marker_for(printed));
  return printed;
}

Printed print_definition(const c10::NamedTypePtr& type) {
  const auto* as_class = type->castRaw<c10::ClassType>();
  if (as_class != nullptr && !as_class->compilation_unit()) throw std::runtime_error("its methods have been freed");
  Printed printed{.uses = {type}};
  torch::jit::PrintDepsTable needed;
  torch::jit::PythonPrint printer(printed.constants, needed, marker_for(printed), /*enforce_importable=*/true);
  printer.printNamedType(type);
  const std::string source = printer.str();
  for (std::string_view rest = source; !rest.empty();) {
    const std::string_view token = first_token(rest);
    printed.text += token.find('.') == std::string_view::npos ? std::string(token) : marked(token, needed, printed);
    rest.remove_prefix(token.size());
  }
  return printed;
}

bool is_custom_class(const c10::Type& type) {
  const auto* as_class = type.castRaw<c10::ClassType>();
  return as_class != nullptr && as_class->name() &&
         torch::getCustomClass(as_class->name()->qualifiedName()).get() == as_class;
}

bool is_same_type(const c10::NamedType& one, const c10::NamedType& other) {
  return &one == &other || (one.kind() != c10::TypeKind::ClassType && one.name() == other.name() && one == other);
}

}  // namespace shipscan::torch_adapter::script
