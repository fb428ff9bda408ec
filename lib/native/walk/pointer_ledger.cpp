#include "native/walk/pointer_ledger.hpp"

#include <algorithm>

namespace shipscan::native {

bool PointerLedger::is_outside(abi::Address address, const Plan& target, const Claims& claims) {
  if (claims.holds(address, target)) return false;
  const bool assumed = first_pass_ || inside_.contains(address);
  (assumed ? assumed_ : blamed_).push_back({address, &target});
  return !assumed;
}

bool PointerLedger::is_buried(abi::Address address, const Plan& target) {
  if (target.plain || !target.is_class) return false;
  objects_.push_back({address, address + std::max<std::size_t>(target.data_size, 1)});
  return buried_.contains({address, objects_.back().size()});
}

bool PointerLedger::is_in_buried_object(abi::Address address) const {
  const auto after = buried_.upper_bound({address, SIZE_MAX});
  return after != buried_.begin() && address - std::prev(after)->first < std::prev(after)->second;
}

void PointerLedger::note_owner(abi::Range range) {
  if (!blamed_.empty()) owned_.add(range);
}

bool PointerLedger::lands(const Pointer& pointer, const Claims& claims) {
  if (pointer.guessed) {
    Ranges parts;
    owned_.collect({pointer.address, pointer.address + 1}, parts);
    return !parts.empty();
  }
  return claims.holds(pointer.address, *pointer.target) || array_ending_at(pointer.address, *pointer.target) != nullptr;
}

// Another allocation may start where a vector ends, so the types must agree too, unless it points at mere bytes.
const ArrayEnd* PointerLedger::array_ending_at(abi::Address address, const Plan& element) {
  if (!std::exchange(ends_sorted_, true)) std::ranges::sort(ends_, {}, &ArrayEnd::address);
  const ArrayEnd* found = nullptr;
  for (auto end = std::ranges::lower_bound(ends_, address, {}, &ArrayEnd::address);
       end != ends_.end() && end->address == address; ++end) {
    const bool fits =
        end->element == nullptr || (element.plain && element.size == 1) || end->element->identity == element.identity;
    if (fits && (found == nullptr || end->allocation > found->allocation)) found = &*end;
  }
  return found;
}

bool PointerLedger::find_buried() {
  const std::size_t known = buried_.size();
  if (!objects_.empty()) normalise(byte_arrays_);
  for (const abi::Range object : objects_) {
    if (bytes_within(byte_arrays_, object) == object.size()) buried_.emplace(object.begin, object.size());
  }
  return buried_.size() > known;
}

PointerLedger::Review PointerLedger::finish_pass(const Claims& claims, bool trust_nothing) {
  const auto misses = [&](const Pointer& pointer) { return !lands(pointer, claims); };
  const bool all_landed = std::erase_if(assumed_, misses) == 0;
  const bool newly_buried = find_buried();
  std::erase_if(blamed_, misses);
  const Review review{all_landed && !(newly_buried && first_pass_), !all_landed || newly_buried || !blamed_.empty()};

  PointerLedger next;
  next.first_pass_ = first_pass_ && !review.improvable && !trust_nothing;
  next.buried_ = std::move(buried_);
  if (review.improvable && !trust_nothing) {
    for (const Pointer& pointer : assumed_) next.inside_.insert(pointer.address);
    for (const Pointer& pointer : blamed_) next.inside_.insert(pointer.address);
  } else if (!trust_nothing) {
    next.inside_ = std::move(inside_);
  }
  *this = std::move(next);
  return review;
}

}  // namespace shipscan::native
