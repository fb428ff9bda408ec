#include "native/walk/regions.hpp"

#include <algorithm>
#include <cstddef>
#include <tuple>

namespace shipscan::native {
namespace {

using Made = Region::Made;

bool is_bytes(const Plan* plan) { return plan == nullptr || plan->plain || plan->as<shape::Descriptor>() != nullptr; }

bool has_deleter(ReachedBy reach) {
  return reach == ReachedBy::deleter || reach == ReachedBy::array_deleter || reach == ReachedBy::buffer_deleter;
}

// Vector instructions may rely on more alignment than the type says.
bool keeps_alignment(const Loan& loan) {
  constexpr std::size_t kVector = 32;
  const bool borrowed =
      loan.reach == ReachedBy::reference || loan.reach == ReachedBy::view || loan.reach == ReachedBy::pointer_to_array;
  return borrowed && !loan.may_be_freed && loan.plan != nullptr && loan.plan->plain && !loan.plan->counted_in_arrays &&
         loan.range.size() >= kVector && loan.range.begin % kVector == 0;
}

Made made_for(ReachedBy reach) {
  switch (reach) {
    case ReachedBy::view:
    case ReachedBy::pointer_to_array:
    case ReachedBy::array_deleter:
      return Made::by_new_array;
    case ReachedBy::buffer_deleter:
      return Made::by_malloc;
    case ReachedBy::storage:
      return Made::as_placed;
    default:
      return Made::by_new;
  }
}

// Whether a loan that starts within a region, or at its end, can continue it.
bool continues(const Region& region, const Loan& loan) {
  if (is_bytes(region.plan) || is_bytes(loan.plan)) return is_bytes(region.plan) && is_bytes(loan.plan);
  return region.plan->identity == loan.plan->identity && region.plan->size == loan.plan->size &&
         (loan.range.begin - region.range.begin) % loan.plan->size == 0;
}

// Returns false if the loan cannot lie there.
bool take_in(Region& region, const Loan& loan) {
  if (loan.range.end > region.range.end) {
    if (!continues(region, loan)) return false;
    region.range.end = loan.range.end;
    region.made = Made::as_placed;
    if (is_bytes(region.plan)) region.plan = nullptr;
  } else if (is_bytes(region.plan) && !is_bytes(loan.plan)) {
    return false;
  }
  const std::size_t own = region.plan != nullptr ? region.plan->alignment : 1;
  const std::size_t wanted = loan.plan != nullptr ? loan.plan->alignment : 1;
  const bool misplaced = wanted > own && (wanted > alignof(std::max_align_t) || region.range.begin % wanted != 0);
  if (has_deleter(loan.reach) && loan.range.begin == region.range.begin) {
    region.has_deleter = true;
    if (loan.range.end == region.range.end) region.made = made_for(loan.reach);
  } else if (!region.has_deleter && (misplaced || (loan.reach == ReachedBy::storage && region.made != Made::by_new))) {
    region.made = Made::as_placed;
  }
  return true;
}

}  // namespace

bool is_text(const Plan* plan, Made made) {
  return made != Made::by_new && (plan == nullptr || plan->identity == "char");
}

Settlement settle_loans(std::vector<Loan> loans, const Coverage& owned) {
  // Outer ones first; of equals, objects before their bytes, and then whichever the walker charged.
  std::ranges::stable_sort(
      loans, {}, [](const Loan& loan) { return std::tuple(loan.range.begin, ~loan.range.end, is_bytes(loan.plan)); });

  Settlement settled;
  bool views_only = false;
  Ranges parts;
  for (const Loan& loan : loans) {
    const abi::Range range{loan.range.begin, std::max(loan.range.end, loan.range.begin + 1)};
    parts.clear();
    owned.collect(range, parts);
    if (!parts.empty()) {
      normalise(parts);
      const std::size_t padding = loan.plan != nullptr ? loan.plan->size - loan.plan->data_size : 0;
      if (bytes_within(parts, range) + padding < range.size()) settled.unplaceable.push_back(range.begin);
      settled.any_within_owned = true;
      continue;
    }
    Region* last = settled.regions.empty() ? nullptr : &settled.regions.back();
    // Code that slices a buffer may rely on the slices lying side by side.
    const bool joins =
        last != nullptr &&
        (range.begin < last->range.end || range.begin == last->range.begin ||
         (range.begin == last->range.end && views_only && loan.reach == ReachedBy::view && continues(*last, loan)));
    if (!joins) {
      settled.regions.push_back({loan.range, loan.plan, keeps_alignment(loan) ? Made::as_placed : made_for(loan.reach),
                                 has_deleter(loan.reach), loan.row});
      views_only = loan.reach == ReachedBy::view;
    } else if (loan.range.size() > 0 && !take_in(*last, loan)) {
      settled.unplaceable.push_back(range.begin);
    }
  }
  return settled;
}

}  // namespace shipscan::native
