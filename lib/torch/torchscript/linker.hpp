// Compiles what printer.hpp printed, all of one payload into one compilation unit.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>
#include <torch/csrc/jit/api/compilation_unit.h>

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace shipscan::torch_adapter::script {

/// `names` are what the text's marks stand for. Each function throws if LibTorch cannot compile the text.
class Linker {
 public:
  /// The name that a type gets here: its own, unless another has taken that.
  [[nodiscard]] std::string claim_name(const std::string& own);

  /// Defines the first of `names`. The others must have been defined.
  void define(std::string_view text, const std::vector<std::string>& names, const std::vector<c10::IValue>& constants);

  [[nodiscard]] c10::TypePtr annotated(std::string_view text, const std::vector<std::string>& names);

  /// Objects keep it alive.
  [[nodiscard]] const std::shared_ptr<torch::jit::CompilationUnit>& unit() const { return unit_; }

 private:
  [[nodiscard]] bool is_taken(const std::string& name) const;

  std::shared_ptr<torch::jit::CompilationUnit> unit_ = std::make_shared<torch::jit::CompilationUnit>();
  std::set<std::string> claimed_;
  std::unordered_map<std::string, c10::TypePtr> annotated_;
};

}  // namespace shipscan::torch_adapter::script
