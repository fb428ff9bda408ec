// The part of Walker that claims memory, and keeps the manifest.
#include <algorithm>
#include <utility>

#include "native/plan/wire.hpp"
#include "native/walk/problems.hpp"
#include "native/walk/walker.hpp"

namespace shipscan::native {
namespace {

// A constructed object is no part of itself, and nor is a class that consists of such objects.
bool can_hide(const Plan* plan) { return plan == nullptr || !has_constructed(*plan); }

}  // namespace

// Nothing if all of the range is already someone else's; else the part of it that is, or null.
std::optional<const Overlap*> Walker::claim(abi::Range range, const Plan* plan, ReachedBy reach, bool has_links) {
  const bool is_loan = reach != ReachedBy::owner && reach != ReachedBy::guess;
  if (is_loan && !inspection_.hidden.empty() && inspection_.hidden.contains({range.begin, range.end}) &&
      can_hide(plan)) {
    manifest_.has_inner_pointers = true;
    return std::nullopt;
  }
  if (plan != nullptr) need(plan->origin.module);
  if (is_loan) {
    loans_.push_back({range, plan, reach, recorder_.row(), holder_may_free_});
    if (plan != nullptr && ledger_.is_buried(range.begin, *plan)) {
      recorder_.report(problems::buried_object());
    } else if (inspection_.tangled.contains(range.begin)) {
      recorder_.report(problems::tangled());
    }
  }
  if (range.size() == 0) return nullptr;

  const Claims::Claim claim =
      claims_.claim(range, !has_links && (plan == nullptr || plan->plain), reach == ReachedBy::owner);
  if (reach != ReachedBy::guess && (claim.repeated || claim.overlap != nullptr)) ledger_.note_owner(range);
  if (claim.second_owner) {
    recorder_.report(problems::two_owners());
    ++second_owners_;
    return std::nullopt;
  }
  if (claim.repeated) {
    if (const auto owner = owners_.find(range.begin); owner != owners_.end()) recorder_.share(owner->second);
    return std::nullopt;
  }
  if ((is_loan && reach != ReachedBy::root) || range.size() >= core::SizeTree::kBigElementBytes)
    owners_.try_emplace(range.begin, recorder_.row());
  return claim.overlap;
}

std::uint64_t Walker::claim_bytes(abi::Range range, ReachedBy reach) {
  const std::optional<const Overlap*> overlap = claim(range, nullptr, reach);
  return overlap ? uncounted(*overlap, range) : 0;
}

void Walker::need(dwarf::Module* module) {
  if (module == latest_module_ || module == nullptr) return;
  latest_module_ = module;
  if (module->is_executable() || std::ranges::count(manifest_.libraries, module) != 0) return;
  manifest_.libraries.push_back(module);
  recorder_.add_bytes(core::SizeTree::kRoot, wire::kNeed + module->short_name().size());
}

bool Walker::need_module_at(Address address) {
  dwarf::Module* module = inspection_.planner->program().module_at(address);
  need(module);
  return module != nullptr;
}

void Walker::need_declaration(const Plan& plan) {
  if (!manifest_.declarations.insert(plan.declaration).second) return;
  recorder_.add_bytes(core::SizeTree::kRoot, wire::kNeed + plan.declaration.size());
}

Manifest Walker::finish() {
  const std::size_t hidden = inspection_.hidden.size();
  Ranges parts;
  for (const Loan& loan : loans_) {
    if (loan.reach == ReachedBy::root || !can_hide(loan.plan)) continue;
    parts.clear();
    constructed_.collect(loan.range, parts);
    normalise(parts);
    if (!parts.empty() && bytes_within(parts, loan.range) == loan.range.size()) {
      inspection_.hidden.emplace(loan.range.begin, loan.range.end);
    }
  }
  Settlement settled = settle_loans(std::move(loans_), claims_.owned());
  if (inspection_.hidden.size() == hidden) inspection_.tangled.insert(settled.tangled.begin(), settled.tangled.end());
  for (const Region& region : settled.regions) recorder_.add_bytes(region.row, wire::kRegion);
  manifest_.regions = std::move(settled.regions);
  manifest_.has_inner_pointers = manifest_.has_inner_pointers || settled.any_within_owned;
  std::ranges::sort(manifest_.blocks, {}, &SharedBlock::at);
  manifest_.claims = std::move(claims_);
  return std::move(manifest_);
}

}  // namespace shipscan::native
