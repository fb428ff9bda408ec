// The part of SizeTree that runs during a walk.
#include "core/size_tree.hpp"

#include <algorithm>
#include <functional>

#include "core/path.hpp"

namespace shipscan::core {
namespace {

// Past these, bytes go to the deepest row there is. The depth also bounds all recursion over a finished tree.
constexpr std::size_t kMostRows = 20'000;
constexpr std::uint32_t kDeepestRow = 48;

constexpr std::size_t kMostTypes = 4;
constexpr std::size_t kMostHolders = 8;
constexpr std::size_t kMostRoutes = 256;
constexpr std::size_t kMostBigElements = 9;

// By name, since the order in which the row came to know them says nothing about one element.
std::vector<const Type*> types_since(const Row& row, std::uint64_t serial) {
  std::vector<const Type*> types;
  for (const TypeMet& met : row.actual) {
    if (met.serial >= serial) types.push_back(met.type);
  }
  std::ranges::sort(types, {}, &Type::name);
  return types;
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  bytes += other.bytes;
  values += other.values;
  items += other.items;
  return *this;
}

Tally& Tally::operator-=(const Tally& other) {
  bytes -= other.bytes;
  values -= other.values;
  items -= other.items;
  return *this;
}

SizeTree::SizeTree(std::string root_name, const Type& root_type) {
  Row& root = rows_.emplace_back(&arena_);
  root.name = std::move(root_name);
  root.declared = &root_type;
  root.tally.values = 1;
}

RowId SizeTree::row_for(RowId parent, const Edge& edge, const Type& type, SizeNode::Kind kind) {
  // Values of one type take their edges in the same order, so the first guess is nearly always right.
  Row& from = rows_[parent];
  for (std::size_t tried = 0; tried < from.routes.size(); ++tried) {
    if (from.next_route == from.routes.size()) from.next_route = 0;
    const auto [known, row] = from.routes[from.next_route++];
    if (known == &edge) return row;
  }
  RowId row = earlier_row(parent, edge);
  if (row != kRoot) {
    if (rows_[row].kind == SizeNode::Kind::named) rows_[row].kind = SizeNode::Kind::folded;
  } else {
    row = has_room(parent, edge.name) ? child_named(parent, edge.name, type, kind) : parent;
    if (row != parent && rows_[row].edge == nullptr) rows_[row].edge = &edge;
  }
  if (from.routes.size() < kMostRoutes) from.routes.emplace_back(&edge, row);
  return row;
}

// A member that recurs is a chain. Containers of containers are common, so they fold only when they go on and on.
RowId SizeTree::earlier_row(RowId parent, const Edge& edge) const {
  constexpr int kNestedContainers = 4;
  RowId nearest = kRoot;
  int repeats = 0;
  for (RowId row = parent; row != kRoot; row = rows_[row].parent) {
    if (rows_[row].edge == &edge && repeats++ == 0) nearest = row;
  }
  return repeats >= (edge.owner != nullptr ? 1 : kNestedContainers) ? nearest : kRoot;
}

std::optional<RowId> SizeTree::row_for_key(RowId parent, const std::string& name, const Type& type) {
  constexpr std::size_t kMostKeys = 1024;
  constexpr std::size_t kMostKeysWithinElements = 32;
  const bool crowded = rows_[parent].children.size() >= (open_.empty() ? kMostKeys : kMostKeysWithinElements);
  if (!has_room(parent, name) || (crowded && !by_name_.contains({parent, name}))) return std::nullopt;
  return child_named(parent, name, type, SizeNode::Kind::named);
}

bool SizeTree::has_room(RowId parent, const std::string& name) const {
  return (rows_.size() < kMostRows && rows_[parent].depth < kDeepestRow) || by_name_.contains({parent, name});
}

RowId SizeTree::child_named(RowId parent, const std::string& name, const Type& type, SizeNode::Kind kind) {
  const auto next = by_name_.lower_bound({parent, name});
  if (next != by_name_.end() && next->first.first == parent && next->first.second == name) return next->second;
  const auto id = static_cast<RowId>(rows_.size());
  Row& row = rows_.emplace_back(&arena_);
  row.name = name;
  row.kind = kind;
  row.parent = parent;
  row.depth = rows_[parent].depth + 1;
  row.declared = &type;
  rows_[parent].children.push_back(id);
  by_name_.emplace_hint(next, std::pair<RowId, std::string_view>(parent, row.name), id);
  return id;
}

void SizeTree::add(RowId row, const Tally& tally) {
  Row& target = rows_[row];
  if (!open_.empty() && target.saved_for < open_.back().serial) {
    trail_.push_back({row, target.tally, target.saved_for});
    target.saved_for = open_.back().serial;
  }
  target.tally += tally;
  total_ += tally.bytes;
}

void SizeTree::count_values(RowId row, std::uint64_t values, const Edge& edge, std::uint64_t holder) {
  const auto [latest_edge, latest_holder] = rows_[row].counted;
  const bool again = latest_edge != nullptr && latest_edge != &edge && latest_holder == holder;
  if (!again) rows_[row].counted = {&edge, holder};
  add(row, {.values = again ? 0 : values});
}

void SizeTree::set_type(RowId row, const Type& type) {
  std::pmr::vector<TypeMet>& actual = rows_[row].actual;
  auto known = std::ranges::find(actual, &type, &TypeMet::type);
  if (known == actual.end()) {
    known = std::ranges::find_if(actual, [&type](const TypeMet& met) { return met.type->name == type.name; });
  }
  if (known == actual.end()) {
    if (actual.size() < kMostTypes) return actual.push_back({&type, serial_});
    known = std::ranges::min_element(actual, {}, &TypeMet::serial);
  }
  *known = {&type, serial_};
}

void SizeTree::set_detail(RowId row, std::string_view detail) {
  Row& target = rows_[row];
  if (target.detail == detail) return;
  if (!target.detail.empty()) target.details_differ = true;
  target.detail = detail;
}

void SizeTree::add_holder(RowId owner, RowId holder) {
  std::vector<RowId>& holders = rows_[owner].holders;
  if (owner == holder || holders.size() == kMostHolders || std::ranges::count(holders, holder) != 0) return;
  // A way back from inside the value is no other holder.
  for (RowId row = holder; row != kRoot; row = rows_[row].parent) {
    if (rows_[row].parent == owner) return;
  }
  holders.push_back(holder);
}

void SizeTree::open_element() { open_.push_back({++serial_, total_, trail_.size()}); }

void SizeTree::close_element(RowId row, const Element& element) {
  const OpenElement open = open_.back();
  open_.pop_back();
  if (total_ - open.start >= kBigElementBytes) remember(row, element, open);

  // The enclosing element inherits the saved tallies that it does not have yet.
  const std::uint64_t enclosing = open_.empty() ? 0 : open_.back().serial;
  const auto own = trail_.begin() + static_cast<std::ptrdiff_t>(open.trail_start);
  trail_.erase(
      std::remove_if(own, trail_.end(), [enclosing](const Saved& saved) { return saved.saved_for >= enclosing; }),
      trail_.end());
}

void SizeTree::remember(RowId row, const Element& element, const OpenElement& open) {
  std::vector<BigElement>& big = rows_[row].big_elements;
  const std::uint64_t bytes = total_ - open.start;
  if (big.size() == kMostBigElements && big.back().bytes >= bytes) return;

  BigElement entry{element_segment(element), open.start, bytes, {}};
  for (std::size_t i = open.trail_start; i < trail_.size(); ++i) {
    const Row& changed = rows_[trail_[i].row];
    Tally added = changed.tally;
    added -= trail_[i].tally;
    entry.shares.push_back({trail_[i].row, added, types_since(changed, open.serial),
                            added.values == 1 || !changed.details_differ ? changed.detail : ""});
  }
  big.insert(std::ranges::upper_bound(big, bytes, std::greater{}, &BigElement::bytes), std::move(entry));
  if (big.size() > kMostBigElements) big.pop_back();
}

}  // namespace shipscan::core
