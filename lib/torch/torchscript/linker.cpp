#include "torch/torchscript/linker.hpp"

#include <caffe2/serialize/versions.h>
#include <torch/csrc/jit/serialization/import_source.h>

#include <algorithm>
#include <utility>

#include "torch/torchscript/format.hpp"

namespace shipscan::torch_adapter::script {
namespace {

// The only root under which LibTorch looks for a type.
constexpr std::string_view kRoot = "__torch__.";

std::string with_names(std::string_view text, const std::vector<std::string>& names) {
  std::string filled;
  for (bool is_mark = false; !text.empty(); is_mark = !is_mark) {
    const std::string piece(text.substr(0, text.find(kTypeMark)));
    filled += is_mark ? names.at(std::stoul(piece)) : piece;
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return filled;
}

// The operators are those of this build, so none needs upgrading.
c10::TypePtr load_type(const std::shared_ptr<torch::jit::CompilationUnit>& unit, const std::string& annotation,
                       const std::vector<c10::IValue>& constants, torch::jit::SourceLoader loader) {
  return torch::jit::SourceImporter(unit, &constants, std::move(loader), caffe2::serialize::kProducedFileFormatVersion)
      .loadType(annotation);
}

}  // namespace

// By a type, or as the namespace of one.
bool Linker::is_taken(const std::string& name) const {
  const auto below = claimed_.lower_bound(name + '.');
  return claimed_.contains(name) || (below != claimed_.end() && below->starts_with(name + '.'));
}

std::string Linker::claim_name(const std::string& own) {
  c10::QualifiedName name(own.starts_with(kRoot) ? own : std::string(kRoot) + own);
  // Below a class's name, as a hook is, LibTorch would look only among the members of that class.
  const auto is_above = [&name](const std::string& other) { return name.qualifiedName().starts_with(other + '.'); };
  if (std::ranges::any_of(claimed_, is_above)) name = std::string(kRoot) + name.name();
  while (is_taken(name.qualifiedName())) name = unit_->mangle(name);
  claimed_.insert(name.qualifiedName());
  return name.qualifiedName();
}

void Linker::define(std::string_view text, const std::vector<std::string>& names,
                    const std::vector<c10::IValue>& constants) {
  const c10::QualifiedName name(names.at(0));
  std::string source = with_names(text, names);
  std::string wanted = name.qualifiedName();
  if (source.starts_with("def ")) {  // LibTorch imports a function only for a class that names it.
    const std::string user = "_uses_" + name.name();
    source += "class " + user + ":\n  def use(self) -> NoneType:\n    function = " + wanted + "\n    return None\n";
    wanted = name.prefix() + "." + user;
  }
  // The interpreter fails at a warning in a source that has no name.
  const auto file = std::make_shared<torch::jit::Source>(source, name.qualifiedName(), 1);
  load_type(unit_, wanted, constants,
            [&](const std::string& qualifier) { return qualifier == name.prefix() ? file : nullptr; });
}

c10::TypePtr Linker::annotated(std::string_view text, const std::vector<std::string>& names) {
  const std::string annotation = with_names(text, names);
  c10::TypePtr& type = annotated_[annotation];
  if (!type) type = load_type(unit_, annotation, {}, [](const std::string& /*qualifier*/) { return nullptr; });
  return type;
}

}  // namespace shipscan::torch_adapter::script
