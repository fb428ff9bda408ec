// Turns TorchScript's types and functions into source text, which linker.hpp compiles again.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>

#include <string>
#include <vector>

namespace shipscan::torch_adapter::script {

struct Printed {
  std::string text{};                     ///< With kTypeMark in place of names.
  std::vector<c10::NamedTypePtr> uses{};  ///< What the marks stand for.
  std::vector<c10::IValue> constants{};   ///< The values that have no literal, such as a frozen module's weights.
};

/// "List[Tensor]".
[[nodiscard]] Printed print_annotation(const c10::TypePtr& type);

/// A class with its methods, a function, a named tuple, an enum or an interface. It is the first of its own `uses`.
/// Throws if LibTorch cannot print it.
[[nodiscard]] Printed print_definition(const c10::NamedTypePtr& type);

/// Whether it was bound with torch::class_, so that the receiver has it already.
[[nodiscard]] bool is_custom_class(const c10::Type& type);

/// LibTorch makes copies of all named types but classes.
[[nodiscard]] bool is_same_type(const c10::NamedType& one, const c10::NamedType& other);

}  // namespace shipscan::torch_adapter::script
