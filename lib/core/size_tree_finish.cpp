// The part of SizeTree that runs after a walk: outliers get their own rows, and rows become SizeNodes.
#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/path.hpp"
#include "core/size_tree.hpp"
#include "core/units.hpp"

namespace shipscan::core {
namespace {

// How many of the biggest elements stand clearly apart from all the others.
std::size_t count_outliers(const std::vector<BigElement>& big, std::uint64_t elements, std::uint64_t bytes) {
  constexpr std::size_t kMostOutliers = 8;
  constexpr std::uint64_t kTimesTheMean = 8;
  constexpr std::uint64_t kSmallestShare = 20;
  std::size_t outliers = 0;
  std::uint64_t rest = bytes;
  for (std::size_t taken = 1; taken <= std::min({big.size(), kMostOutliers, std::size_t{elements / 2}}); ++taken) {
    const std::uint64_t size = big[taken - 1].bytes;
    if (size > rest || size < bytes / kSmallestShare) break;
    rest -= size;
    const bool gap = taken == big.size() || size / 2 >= big[taken].bytes;
    if (gap && size / kTimesTheMean >= rest / (elements - taken)) outliers = taken;
  }
  return outliers;
}

std::string type_name(const Row& row) {
  constexpr std::size_t kMostListed = 3;
  if (row.actual.empty() || row.actual.size() > kMostListed) return row.declared->name;
  std::string names;
  for (const TypeMet& met : row.actual) names += (names.empty() ? "" : " | ") + met.type->name;
  return names;
}

}  // namespace

SizeNode SizeTree::finish() {
  // By index: the rows made for an outlier are appended, and may hold outliers of their own.
  for (RowId id = 1; id < rows_.size(); ++id) {
    if (!rows_[id].big_elements.empty()) split_outliers(id);
  }
  std::pmr::vector<std::uint64_t> bytes(rows_.size(), &arena_);
  for (auto id = static_cast<RowId>(rows_.size() - 1); id != kRoot; --id) {
    bytes[id] += rows_[id].tally.bytes;
    bytes[rows_[id].parent] += bytes[id];
  }
  SizeNode root;
  fill(root, kRoot, bytes);
  root.bytes = total_;  // Counted apart from the rows, so a slip in them shows as a tree that does not add up.
  return root;
}

void SizeTree::split_outliers(RowId folded) {
  // "[3]" names one element only if the row's elements all come from one container.
  if (rows_[rows_[folded].parent].tally.values != 1) return;
  const std::vector<BigElement> big = std::exchange(rows_[folded].big_elements, {});
  const std::size_t outliers = count_outliers(big, rows_[folded].tally.values, subtree_bytes(folded));
  constexpr std::size_t kMostRowsWithOutliers = 40'000;
  for (std::size_t i = 0; i < outliers && rows_.size() + big[i].shares.size() <= kMostRowsWithOutliers; ++i) {
    move_out(folded, big[i]);
  }
  if (big.size() == 1 && outliers == 0 && rows_[folded].tally.values == 1) name_sole_element(folded, big.front().name);
}

// Nothing is folded in a row that holds one element, so its parts are as worth listing as any member's.
void SizeTree::name_sole_element(RowId folded, const std::string& name) {
  Row& row = rows_[folded];
  if (by_name_.contains({row.parent, name})) return;
  by_name_.erase({row.parent, row.name});
  row.name = name;
  row.kind = SizeNode::Kind::named;
  by_name_.emplace(std::pair<RowId, std::string_view>(row.parent, row.name), folded);
}

void SizeTree::move_out(RowId folded, const BigElement& element) {
  std::map<RowId, RowId> twins;
  const auto twin_of = [&](RowId row) { return twins.contains(row) ? twins.at(row) : kRoot; };
  std::vector<const Share*> shares;
  shares.reserve(element.shares.size());
  for (const Share& share : element.shares) shares.push_back(&share);
  std::ranges::sort(shares, {}, &Share::row);

  for (const Share* share : shares) {
    Row& row = rows_[share->row];
    const bool top = share->row == folded;
    if (!top && twin_of(row.parent) == kRoot) continue;  // A chain led out of the element; those bytes stay.
    const RowId id = top ? child_named(row.parent, element.name, *row.declared, SizeNode::Kind::named)
                         : child_named(twin_of(row.parent), row.name, *row.declared, row.kind);
    twins[share->row] = id;
    Row& twin = rows_[id];
    twin.edge = row.edge;
    for (const Type* type : share->types) set_type(id, *type);
    twin.detail = share->detail;
    twin.tally += share->tally;
    row.tally -= share->tally;
    if (row.tally.values == 0) twin.holders = std::exchange(row.holders, {});

    // Big elements nested in this one go with it.
    const auto nested =
        std::stable_partition(row.big_elements.begin(), row.big_elements.end(), [&](const BigElement& inner) {
          return inner.start < element.start || inner.start >= element.start + element.bytes;
        });
    twin.big_elements.assign(nested, row.big_elements.end());
    row.big_elements.erase(nested, row.big_elements.end());
  }
  for (const auto& [row, twin] : twins) {
    for (BigElement& inner : rows_[twin].big_elements) {
      for (Share& share : inner.shares) share.row = twin_of(share.row);
    }
  }
}

std::uint64_t SizeTree::subtree_bytes(RowId root) const {
  std::uint64_t bytes = 0;
  for (std::vector<RowId> open{root}; !open.empty();) {
    const Row& row = rows_[open.back()];
    open.pop_back();
    bytes += row.tally.bytes;
    open.insert(open.end(), row.children.begin(), row.children.end());
  }
  return bytes;
}

std::string SizeTree::path_of(RowId id) const {
  std::vector<std::string> segments;
  for (;; id = rows_[id].parent) {
    if (rows_[id].kind != SizeNode::Kind::internal) segments.push_back(rows_[id].name);
    if (id == kRoot) break;
  }
  std::ranges::reverse(segments);
  return join_segments(segments);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth of rows is capped
void SizeTree::fill(SizeNode& node, RowId id, std::span<const std::uint64_t> subtree_bytes) {
  Row& row = rows_[id];
  node.name = row.name;
  node.type = type_name(row);
  node.kind = row.kind;
  node.bytes = subtree_bytes[id];
  node.count = row.tally.values;
  if (!row.details_differ) node.detail = row.detail;
  if (row.detail.empty() && row.tally.items > 0) {
    node.detail = format_count(row.tally.items, "element") + (node.count > 1 ? " in all" : "");
  }
  for (const RowId holder : row.holders) node.also_held_by.push_back(path_of(holder));

  std::erase_if(row.children, [&](RowId child) { return subtree_bytes[child] == 0; });
  if (row.children.empty()) return;
  std::ranges::sort(row.children, {}, [&](RowId child) { return std::pair(~subtree_bytes[child], child); });
  node.children.reserve(row.children.size() + 1);
  for (const RowId child : row.children) fill(node.children.emplace_back(), child, subtree_bytes);
  if (row.tally.bytes > 0) {
    SizeNode& remainder = node.children.emplace_back();
    remainder.name = "[other]";
    remainder.kind = SizeNode::Kind::remainder;
    remainder.bytes = row.tally.bytes;
  }
}

}  // namespace shipscan::core
