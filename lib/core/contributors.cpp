#include "core/contributors.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/path.hpp"

namespace shipscan::core {
namespace {

using Kind = SizeNode::Kind;
using Parts = std::vector<const SizeNode*>;

// The children to list in place of a node; none if that would hide a real part of its bytes.
Parts parts_of(const SizeNode& node) {
  constexpr std::uint64_t kNegligibleBytes = 1024;
  constexpr std::uint64_t kNegligibleShare = 20;
  if (node.kind != Kind::named) return {};
  Parts parts;
  std::uint64_t hidden = node.bytes;
  for (const SizeNode& child : node.children) {
    if (child.kind == Kind::internal || child.kind == Kind::remainder) continue;
    parts.push_back(&child);
    hidden -= child.bytes;
  }
  return hidden < kNegligibleBytes || hidden < node.bytes / kNegligibleShare ? parts : Parts{};
}

// Descends from the root for as long as `split` offers parts.
std::vector<Lineage> frontier(const SizeNode& root, const std::function<Parts(const SizeNode&)>& split) {
  std::vector<Lineage> found;
  std::vector<Lineage> open{{&root}};
  while (!open.empty()) {
    Lineage lineage = std::move(open.back());
    open.pop_back();
    const Parts parts = split(*lineage.back());
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) open.emplace_back(lineage).push_back(*part);
    if (parts.empty()) found.push_back(std::move(lineage));
  }
  std::ranges::stable_sort(found, std::greater{}, [](const Lineage& lineage) { return lineage.back()->bytes; });
  return found;
}

}  // namespace

std::string path_of(const Lineage& lineage) {
  std::string path;
  for (const SizeNode* node : lineage) append_segment(path, node->name);
  return path;
}

std::vector<Contributor> largest(const SizeNode& root, std::size_t limit) {
  std::vector<Contributor> rows;
  for (const Lineage& lineage : frontier(root, parts_of)) {
    if (rows.size() == limit) break;
    const SizeNode& node = *lineage.back();
    Contributor row{path_of(lineage), node.type, node.detail, node.bytes, node.count, {}};
    // Whoever holds an ancestor holds this row too.
    for (const SizeNode* ancestor : lineage) {
      if (!ancestor->also_held_by.empty()) row.also_held_by = ancestor->also_held_by;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<Lineage> heavy_subtrees(const SizeNode& root, std::uint64_t threshold) {
  // Many heavy siblings, such as a model's layers, are one cause: their parent.
  constexpr std::size_t kMostSiblings = 4;
  if (root.bytes < threshold) return {};
  return frontier(root, [threshold](const SizeNode& node) {
    Parts parts = parts_of(node);
    std::erase_if(parts, [threshold](const SizeNode* part) { return part->bytes < threshold; });
    return parts.size() <= kMostSiblings ? parts : Parts{};
  });
}

}  // namespace shipscan::core
