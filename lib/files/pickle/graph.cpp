#include "files/pickle/graph.hpp"

#include <limits>

#include "files/refusals.hpp"

namespace shipscan::files::pickle {
namespace {

constexpr std::size_t kMostSearched = 64;

}  // namespace

ValueId Graph::add(Kind kind, std::string_view text) {
  if (values_.size() > kMostValues) throw OverLimit(kMostValues, "values in a pickle");
  Value& value = values_.emplace_back();
  value.kind = kind;
  if (!text.empty() && texts_.size() < std::numeric_limits<std::uint32_t>::max()) {
    value.text_offset = static_cast<std::uint32_t>(texts_.size());
    value.text_length = static_cast<std::uint16_t>(text.size());
    texts_ += text;
  }
  return static_cast<ValueId>(values_.size() - 1);
}

void Graph::attach(ValueId holder, Role role, Reference reference) {
  if (slots_.size() > kMostValues) throw OverLimit(kMostValues, "values in a pickle");
  const auto id = static_cast<SlotId>(slots_.size());
  slots_.push_back({reference, kNothing, role});
  Value& value = values_[holder];
  (value.first == kNothing ? value.first : slots_[value.last].next) = id;
  value.last = id;
  if (role == Role::item || role == Role::key) ++value.elements;
}

ValueId Graph::part(ValueId holder, Role role) const {
  SlotId id = values_[holder].first;
  for (std::size_t i = 0; i < kMostSearched && id != kNothing; ++i, id = slots_[id].next) {
    if (slots_[id].role == role) return slots_[id].reference.value;
  }
  const Slot& last = slots_[values_[holder].last];  // State comes after any number of items.
  return last.role == role ? last.reference.value : kNothing;
}

ValueId Graph::item(ValueId sequence, std::size_t position) const {
  SlotId id = values_[sequence].first;
  for (; position > 0 && id != kNothing; --position) id = slots_[id].next;
  return slots_[id].role == Role::item ? slots_[id].reference.value : kNothing;
}

ValueId Graph::entry(ValueId dict, std::string_view key) const {
  SlotId id = values_[dict].first;
  for (std::size_t i = 0; i < 2 * kMostSearched && id != kNothing; ++i, id = slots_[id].next) {
    const Slot& each = slots_[id];
    if (each.role == Role::key && text(each.reference.value) == key) return slots_[each.next].reference.value;
  }
  return kNothing;
}

std::string_view Graph::callee(ValueId call) const {
  if (values_[call].kind != Kind::object) return {};
  const ValueId callable = part(call, Role::callable);
  return values_[callable].kind == Kind::global ? text(callable) : std::string_view();
}

std::optional<std::vector<std::uint64_t>> Graph::sizes(ValueId tuple) const {
  if (values_[tuple].kind != Kind::tuple || values_[tuple].elements > kMostDimensions) return std::nullopt;
  std::vector<std::uint64_t> sizes;
  for (SlotId id = values_[tuple].first; id != kNothing; id = slots_[id].next) {
    const Value& size = values_[slots_[id].reference.value];
    if (size.kind != Kind::integer || static_cast<std::int64_t>(size.number) < 0) return std::nullopt;
    sizes.push_back(size.number);
  }
  return sizes;
}

}  // namespace shipscan::files::pickle
