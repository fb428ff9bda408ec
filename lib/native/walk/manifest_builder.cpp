#include "native/walk/manifest_builder.hpp"

#include <algorithm>
#include <utility>

#include "native/plan/wire.hpp"
#include "native/walk/problems.hpp"

namespace shipscan::native {
namespace {

// A constructed object is no part of itself, and nor is a class that consists of such objects.
bool can_hide(const Plan* plan) { return plan == nullptr || !has_constructed(*plan); }

}  // namespace

std::optional<const Overlap*> ManifestBuilder::claim(abi::Range range, const Plan* plan, const Route& route,
                                                     bool has_links) {
  const bool is_loan = route.is_loan();
  const bool is_owner = route.by == ReachedBy::owner;
  if (is_loan && !inspection_.inside_constructed.empty() &&
      inspection_.inside_constructed.contains({range.begin, range.end}) && can_hide(plan)) {
    add_inner_pointer();
    return std::nullopt;
  }
  if (plan != nullptr) need(plan->origin.module);
  if (is_loan) {
    loans_.push_back({range, plan, route.by, recorder_.row(), route.may_be_freed});
    if (plan != nullptr && inspection_.ledger.is_buried(range.begin, *plan)) {
      recorder_.report(problems::buried_object());
    } else if (inspection_.unplaceable.contains(range.begin)) {
      recorder_.report(problems::unplaceable());
    }
  }
  if (range.size() == 0) return nullptr;

  const Claims::Claim claim = claims().claim(range, !has_links && (plan == nullptr || plan->plain), is_owner);
  const bool claimed_before = claim.repeated || claim.overlap != nullptr;
  if (route.by != ReachedBy::guess && claimed_before) inspection_.ledger.note_owner(range);
  const bool owns_itself = is_owner && claimed_before && range.begin <= route.loan && route.loan < range.end;
  if (claim.second_owner || owns_itself) {
    recorder_.report(claim.second_owner ? problems::two_owners(recorder_) : problems::owns_itself());
    ++second_owners_;
    return std::nullopt;
  }
  if (claim.repeated) {
    share(range.begin);
    return std::nullopt;
  }
  if ((is_loan && route.by != ReachedBy::root) || range.size() >= core::SizeTree::kBigElementBytes) {
    rows_.try_emplace(range.begin, recorder_.row());
  }
  return claim.overlap;
}

std::uint64_t ManifestBuilder::claim_bytes(abi::Range range, ReachedBy by) {
  const std::optional<const Overlap*> overlap = claim(range, nullptr, {by});
  return overlap ? uncounted(*overlap, range) : 0;
}

void ManifestBuilder::share(abi::Address address) {
  if (const auto row = rows_.find(address); row != rows_.end()) recorder_.share(row->second);
}

void ManifestBuilder::add_block(const SharedBlock& block) {
  manifest_.blocks.push_back(block);
  const bool is_new = block_kinds_.emplace(abi::load_word(block.at), block.plan, block.form).second;
  recorder_.add_bytes(wire::kBlockKind + (is_new ? wire::kNewKind : 0));
  need_module_at(abi::load_word(block.at));
}

void ManifestBuilder::need(dwarf::Module* module) {
  if (module == latest_module_ || module == nullptr) return;
  latest_module_ = module;
  if (module->is_executable() || std::ranges::count(manifest_.libraries, module) != 0) return;
  manifest_.libraries.push_back(module);
  recorder_.add_bytes(core::SizeTree::kRoot, wire::kNeed + module->short_name().size());
}

bool ManifestBuilder::need_module_at(abi::Address address) {
  dwarf::Module* module = inspection_.planner->program().module_at(address);
  need(module);
  return module != nullptr;
}

void ManifestBuilder::need_declaration(const Plan& plan) {
  if (!manifest_.declarations.insert(plan.declaration).second) return;
  recorder_.add_bytes(core::SizeTree::kRoot, wire::kNeed + plan.declaration.size());
}

void ManifestBuilder::hide_loans_in_constructed_objects() {
  Ranges parts;
  for (const Loan& loan : loans_) {
    if (loan.reach == ReachedBy::root || !can_hide(loan.plan)) continue;
    parts.clear();
    constructed_.collect(loan.range, parts);
    normalise(parts);
    if (!parts.empty() && bytes_within(parts, loan.range) == loan.range.size()) {
      inspection_.inside_constructed.emplace(loan.range.begin, loan.range.end);
    }
  }
}

Manifest ManifestBuilder::finish() {
  const std::size_t hidden = inspection_.inside_constructed.size();
  hide_loans_in_constructed_objects();
  Settlement settled = settle_loans(std::move(loans_), claims().owned());
  if (inspection_.inside_constructed.size() == hidden) {
    inspection_.unplaceable.insert(settled.unplaceable.begin(), settled.unplaceable.end());
  }
  for (const Region& region : settled.regions) recorder_.add_bytes(region.row, wire::kRegion);
  manifest_.regions = std::move(settled.regions);
  if (settled.any_within_owned) add_inner_pointer();
  std::ranges::sort(manifest_.blocks, {}, &SharedBlock::at);
  return std::move(manifest_);
}

}  // namespace shipscan::native
