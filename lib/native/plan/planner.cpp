#include "native/plan/planner.hpp"

#include <mutex>

#include "core/fork_safe_mutex.hpp"
#include "core/own_files.hpp"
#include "native/dwarf/dynamic_type.hpp"
#include "native/dwarf/source_origin.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/dwarf/type_search.hpp"
#include "native/dwarf/type_text.hpp"
#include "native/plan/known_types.hpp"
#include "native/plan/refusals.hpp"
#include "native/plan/type_plans.hpp"

namespace shipscan::native {
namespace {

// Never destroyed, so that static destructors and threads that outlive main() can still inspect.
std::shared_ptr<Planner>& cache() {
  static auto* const planner = new std::shared_ptr<Planner>;
  return *planner;
}

template <typename Key, typename Make>
const Plan& cached(std::map<Key, const Plan*>& plans, const Key& key, Make make) {
  const auto held = Planner::lock();
  const auto known = plans.find(key);
  return known != plans.end() ? *known->second : *plans.emplace(key, make()).first->second;
}

const Plan* plan_found(Planner& planner, const dwarf::Lookup& lookup, const std::string& name) {
  return lookup.type ? &planner.plan_of(lookup.type) : planner.keep(refuse(lookup, name));
}

// Of a std::_Sp_counted_ptr_inplace<T, Allocator, Policy>.
bool has_default_allocator(std::string_view name) {
  const std::string_view owned = dwarf::first_argument(name);
  return name.substr(name.find(owned) + owned.size()).starts_with(", std::allocator<");
}

// An origin's entry is a place in the debug info above a Hint, or the offset of a virtual table above kByVtable.
constexpr unsigned kHintBits = 3;
constexpr std::uint64_t kByVtable = (1U << kHintBits) - 1;

}  // namespace

std::unique_lock<std::recursive_mutex> Planner::lock() {
  [[maybe_unused]] static const bool inner_lock_comes_first = core::lock_own_files().owns_lock();
  return std::unique_lock(core::fork_safe_mutex<Planner>());
}

std::shared_ptr<Planner> Planner::current() {
  const auto held = Planner::lock();
  std::shared_ptr<Planner>& planner = cache();
  if (!planner || !planner->program().is_current()) {
    planner = std::make_shared<Planner>(planner.get(), planner ? planner->declarations() : Declarations());
  }
  return planner;
}

void Planner::declare(const std::function<void(const dwarf::Program&, Declarations&)>& change) {
  const auto held = Planner::lock();
  const std::shared_ptr<Planner> earlier = current();
  Declarations declarations = earlier->declarations();
  change(earlier->program(), declarations);
  cache() = std::make_shared<Planner>(earlier.get(), std::move(declarations));
}

Planner::Planner(const Planner* earlier, Declarations declarations)
    : program_(earlier != nullptr ? &earlier->program_ : nullptr), declarations_(std::move(declarations)) {}

std::shared_ptr<Planner> Planner::without_codecs() {
  const auto held = Planner::lock();
  if (!without_codecs_) {
    Declarations others = declarations_;
    others.codecs.clear();
    others.base_codecs.clear();
    others.supports.clear();
    others.rebuilt.clear();
    without_codecs_ = std::make_shared<Planner>(this, std::move(others));
  }
  return without_codecs_;
}

const Plan& Planner::for_anchor(abi::Address anchor) {
  return cached(by_anchor_, anchor, [&] { return plan_found(*this, dwarf::anchored_type(program_, anchor), ""); });
}

const Plan& Planner::for_manager(abi::Address manager, std::string_view name) {
  if (!program_.is_code(manager)) return not_an_object();
  return cached(by_manager_, {manager, name},
                [&] { return plan_found(*this, dwarf::managed_type(program_, manager, name), ""); });
}

const Plan& Planner::for_vtable(abi::Address vtable) {
  if (program_.module_at(vtable) == nullptr) return not_an_object();
  return cached(by_vtable_, vtable, [&]() -> const Plan* {
    const auto name = dwarf::name_of_vtable(program_, vtable);
    if (!name) return &not_an_object();
    // The standard streams and their like are known even where nothing describes them.
    const std::string tidy = dwarf::tidy(name->demangled);
    if (auto known =
            declarations_.codecs.contains(dwarf::comparable(tidy)) ? std::nullopt : known_class(declarations_, tidy)) {
      dwarf::Module* module = program_.module_at(vtable);
      known->origin = {module, ((vtable - module->bias()) << kHintBits) | kByVtable};
      return keep(std::move(*known));
    }
    return plan_found(*this, dwarf::dynamic_type(program_, *name), tidy);
  });
}

const Plan& Planner::for_origin(Origin origin) {
  const auto held = Planner::lock();
  const std::uint64_t place = origin.entry >> kHintBits;
  if ((origin.entry & kByVtable) == kByVtable) return for_vtable(origin.module->bias() + place);
  const dwarf::Die type = origin.module->entry_at(place);
  if (type) return plan_of(type, static_cast<Hint>(origin.entry & kByVtable));
  return *keep(refuse({.outcome = dwarf::Lookup::Outcome::undescribed, .module = origin.module}, ""));
}

Origin Planner::origin_of(const dwarf::Die& type, Hint hint) {
  if (!type) return {};
  return {&type.module(), (type.module().place_of(type) << kHintBits) | static_cast<std::uint64_t>(hint)};
}

std::uint64_t Planner::fingerprint(dwarf::Module& module) {
  const auto held = Planner::lock();
  return module.fingerprint();
}

const ControlBlock& Planner::control_block(abi::Address vtable) {
  const auto held = Planner::lock();
  const auto [entry, added] = control_blocks_.try_emplace(vtable);
  ControlBlock& block = entry->second;
  const auto name = added ? dwarf::name_of_vtable(program_, vtable) : std::nullopt;
  if (!name) return block;

  const std::string tidy = dwarf::tidy(name->demangled);
  std::string_view owned = dwarf::first_argument(tidy);
  if (tidy.empty() || tidy.starts_with("std::_Sp_counted")) block.kind = ControlBlock::Kind::other;
  if (tidy.starts_with("std::_Sp_counted_ptr_inplace<") && has_default_allocator(name->demangled)) {
    block.kind = ControlBlock::Kind::in_place;
  }
  if (tidy.starts_with("std::_Sp_counted_ptr<") && owned.ends_with('*')) {
    block.kind = ControlBlock::Kind::pointer;
    owned.remove_suffix(1);
  }
  if (owned.ends_with(" const")) owned.remove_suffix(std::string_view(" const").size());
  block.owned = dwarf::comparable(owned);
  return block;
}

const Plan& Planner::plan_of(const dwarf::Die& type, Hint hint) {
  return cached(by_type_, {type.id(), hint}, [&] { return make_plan(*this, type, hint); });
}

const LazyPlan* Planner::lazy(const dwarf::Die& type, Hint hint) {
  return &lazy_plans_.emplace_back([this, type, hint]() -> const Plan& { return plan_of(type, hint); });
}

const LazyPlan* Planner::lazy(abi::Address anchor) {
  return &lazy_plans_.emplace_back([this, anchor]() -> const Plan& { return for_anchor(anchor); });
}

const Planner::AnchoredClass& Planner::anchored_class(abi::Address anchor) {
  const auto [known, added] = anchored_classes_.try_emplace(anchor);
  if (added && program_.module_at(anchor) != nullptr) {
    const dwarf::Die type = dwarf::anchored_type(program_, anchor).type.stripped();
    known->second = {type, type.is_class() ? dwarf::identity(type) : ""};
  }
  return known->second;
}

const core::Type& Planner::label_of(const dwarf::Die& type) {
  const auto [label, added] = labels_.try_emplace(type.id());
  if (added) {
    const std::string file = type.file();
    const auto [origin, first] = library_files_.try_emplace(file);
    if (first) origin->second = dwarf::is_library_file(file);
    // A distribution's debug file has the paths of its own build.
    const std::string name = dwarf::template_name(type);
    const bool library =
        origin->second || type.module().is_system_library() || is_standard(name) || dwarf::is_library_name(name);
    label->second = {dwarf::spelled(type), file, library};
  }
  return label->second;
}

}  // namespace shipscan::native
