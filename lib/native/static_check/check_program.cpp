#include "native/static_check/check_program.hpp"

#include <gelf.h>

#include <memory>
#include <set>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "native/inspect.hpp"
#include "native/plan/planner.hpp"
#include "native/plan/refusals.hpp"
#include "native/static_check/declared.hpp"
#include "native/static_check/roots.hpp"
#include "native/static_check/type_catalog.hpp"
#include "native/static_check/type_walker.hpp"
#include "native/static_check/way_search.hpp"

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

// Several units may describe one root.
SizeNode tree_of(std::string program, std::span<const Link> roots) {
  SizeNode tree;
  tree.name = std::move(program);
  std::set<std::string_view> seen;
  for (const Link& root : roots) {
    if (!seen.insert(root.type->name).second) continue;
    SizeNode& child = tree.children.emplace_back();
    child.name = root.edge->name;
    child.type = root.type->name;
  }
  return tree;
}

Report check_module(const std::shared_ptr<dwarf::Module>& module, const Selection& selection,
                    std::span<const core::PathPattern> silenced) {
  const TypeCatalog catalog = catalog_of(*module);
  const std::vector<dwarf::Die> roots = roots_of(catalog, selection);
  Declared declared = declared_in(catalog);
  // A program that does not use shipscan cannot be expected to have its adapter.
  declared.tensors_travel = declared.tensors_travel || catalog.shipped.empty();

  native::Planner planner(dwarf::Program(module), declared.declarations);
  DerivedClasses derived(catalog, planner);
  ClassNumbers numbers(catalog);
  TypeWalker walker(planner, declared, derived, numbers);
  std::vector<Link> links;
  std::set<std::pair<const Node*, std::string_view>> seen;
  for (const dwarf::Die& root : roots) {
    const native::Plan& plan = planner.plan_of(root);
    const Node& node = walker.walk(plan);
    if (!seen.emplace(&node, plan.type.name).second) continue;
    links.push_back({&node, planner.keep(core::Edge{native::root_name(plan)}), &plan.type});
  }

  MemberFindings members(declared);
  const auto places_outside = [&](std::span<const core::PathPattern> paths) {
    Places places(links.size() > 1);
    for (const Link& root : links) add_ways(walker.graph(), root, paths, members, places);
    return places;
  };
  const Places standing = places_outside(silenced);
  Places covered = silenced.empty() ? standing : places_outside({});
  covered.remove_those_in(standing);
  return {"shipscan", tree_of(module->name(), links), standing.findings(), covered.findings(), Report::Subject::types};
}

}  // namespace

Report check_program(const std::filesystem::path& file, const Selection& selection,
                     std::span<const core::PathPattern> silenced) {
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
  return about_file([&] { return check_module(module, selection, silenced); });
}

}  // namespace shipscan::static_check
