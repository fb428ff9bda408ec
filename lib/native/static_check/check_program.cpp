#include "native/static_check/check_program.hpp"

#include <gelf.h>

#include <algorithm>
#include <memory>
#include <set>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "core/recorder.hpp"
#include "native/inspect.hpp"
#include "native/plan/planner.hpp"
#include "native/plan/refusals.hpp"
#include "native/static_check/declared.hpp"
#include "native/static_check/roots.hpp"
#include "native/static_check/type_catalog.hpp"
#include "native/static_check/type_walker.hpp"

namespace shipscan::static_check {
namespace {

void require_linked_program(const std::filesystem::path& file) {
  const dwarf::ElfFile binary(file);
  GElf_Ehdr header;
  std::size_t size = 0;
  const bool readable = binary && gelf_getehdr(binary.elf(), &header) != nullptr;
  if (readable) elf_rawfile(binary.elf(), &size);
  if (!readable || header.e_shoff > size || size - header.e_shoff < std::size_t{header.e_shnum} * header.e_shentsize) {
    throw std::runtime_error("the ELF file is truncated or damaged");
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw std::runtime_error("this is not a 64-bit, little-endian program");
  }
  // An object file's debug info is not usable until it has been relocated.
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
    throw std::runtime_error("this is neither an executable nor a shared library; link it first");
  }
}

void require_debug_info(dwarf::Module& module) {
  if (module.debug_info() == dwarf::DebugInfo::present) return;
  const core::Problem problem =
      native::problem_of({.outcome = dwarf::Lookup::Outcome::undescribed, .module = &module}, "");
  throw std::runtime_error(problem.message + "; " + problem.help);
}

// Every unit that uses a type describes it again, so the same findings come up many times.
class Results {
 public:
  explicit Results(std::string program) { tree_.name = std::move(program); }

  void add(const Report& report, const std::string& type, bool one_of_several) {
    const auto same = [&](const SizeNode& root) { return root.type == type; };
    if (std::ranges::none_of(tree_.children, same)) {
      SizeNode& root = tree_.children.emplace_back();
      root.name = report.tree().name;
      root.type = type;
    }
    for (Finding finding : report.findings()) {
      if (!seen_.emplace(type, finding.code, finding.path, finding.location ? finding.location->line : 0).second)
        continue;
      if (one_of_several && type != report.tree().name)
        finding.notes.push_back("`" + report.tree().name + "` is " + (type.starts_with("lambda") ? "the " : "") + type);
      findings_.push_back(std::move(finding));
    }
  }

  Report finish() && { return {"shipscan", std::move(tree_), std::move(findings_), {}, Report::Subject::types}; }

 private:
  SizeNode tree_;
  std::vector<Finding> findings_;
  std::set<std::tuple<std::string, Code, std::string, int>> seen_;
};

Report check_module(const std::shared_ptr<dwarf::Module>& module, const Selection& selection) {
  const TypeCatalog catalog = catalog_of(*module);
  const std::vector<dwarf::Die> roots = roots_of(catalog, selection);
  Declared declared = declared_in(catalog);
  // A program that does not use shipscan cannot be expected to have its adapter.
  declared.tensors_travel = declared.tensors_travel || catalog.shipped.empty();

  native::Planner planner(dwarf::Program(module), declared.declarations);
  DerivedClasses derived(catalog, planner);
  Results results(module->name());
  const Options options;
  for (const dwarf::Die& root : roots) {
    const native::Plan& plan = planner.plan_of(root);
    core::Recorder recorder(options, "shipscan", native::root_name(plan), plan.type);
    TypeWalker(recorder, declared, derived).walk(plan);
    results.add(recorder.finish(), plan.type.name, roots.size() > 1);
  }
  return std::move(results).finish();
}

}  // namespace

Report check_program(const std::filesystem::path& file, const Selection& selection) {
  const auto module = std::make_shared<dwarf::Module>(file);
  const auto about_file = [&file](const auto& step) {
    try {
      return step();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(file.string() + ": " + error.what());
    }
  };
  about_file([&] { require_linked_program(file); });
  require_debug_info(*module);
  return about_file([&] { return check_module(module, selection); });
}

}  // namespace shipscan::static_check
