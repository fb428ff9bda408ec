#include "report/diff.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "core/path.hpp"
#include "core/units.hpp"
#include "report/json.hpp"
#include "report/new_findings.hpp"
#include "report/printable.hpp"

namespace shipscan::report {
namespace {

using core::format_bytes;

std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return std::max(a, b) - std::min(a, b); }

bool has_named_parts(const SizeNode& node) {
  return std::ranges::any_of(node.children, [](const SizeNode& child) {
    return child.kind == SizeNode::Kind::named || child.kind == SizeNode::Kind::folded;
  });
}

bool has_child(const SizeNode& node, std::string_view name) {
  return std::ranges::any_of(node.children,
                             [name](const SizeNode& child) { return core::as_index(child.name) == name; });
}

// A container's only element has a row of its own if it is big, and is "[*]" if it is small or gets company.
std::string_view other_name_of(const SizeNode& child, const SizeNode& before, const SizeNode& after) {
  constexpr std::string_view kFirst = "[0]";
  if (core::as_index(child.name) == kFirst && !has_child(after, core::kAnyElement)) return core::kAnyElement;
  if (child.name == core::kAnyElement && !has_child(after, kFirst) && !has_child(before, child.name)) return kFirst;
  return child.name;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth of a size tree is capped
void compare(const SizeNode& before, const SizeNode& after, const std::string& path, std::vector<Change>& changes) {
  if (!has_named_parts(before) || !has_named_parts(after)) {
    const std::string& type = after.bytes > 0 ? after.type : before.type;
    if (before.bytes != after.bytes) changes.push_back({path, type, before.bytes, after.bytes});
    return;
  }
  const SizeNode absent;
  const auto below = [&path](const SizeNode& child) {
    std::string longer = path;
    core::append_segment(longer, child.name);
    return longer;
  };
  std::multimap<std::string, const SizeNode*, std::less<>> earlier;
  for (const SizeNode& child : before.children) earlier.emplace(core::as_index(child.name), &child);
  for (const SizeNode& child : after.children) {
    const std::string name = core::as_index(child.name);
    auto twin = earlier.lower_bound(name);
    bool found = twin != earlier.end() && twin->first == name;
    if (!found) {
      twin = earlier.find(other_name_of(child, before, after));
      found = twin != earlier.end();
    }
    compare(found ? *twin->second : absent, child, below(child), changes);
    if (found) earlier.erase(twin);
  }
  for (const auto& [name, child] : earlier) compare(*child, absent, below(*child), changes);
}

std::string signed_bytes(std::uint64_t before, std::uint64_t after) {
  return (after < before ? "-" : "+") + format_bytes(distance(before, after));
}

std::string headline(const Diff& diff) {
  const std::uint64_t change = distance(diff.old_bytes, diff.new_bytes);
  std::string text = diff.new_bytes > 0 ? "the same size, " + format_bytes(diff.new_bytes) : "no sizes to compare";
  if (change > 0) {
    text = (diff.new_bytes > diff.old_bytes ? "grew by " : "shrank by ") + format_bytes(change);
    if (change < diff.old_bytes) text += " (" + core::format_share(change, diff.old_bytes) + ")";
    text += ", from " + format_bytes(diff.old_bytes) + " to " + format_bytes(diff.new_bytes);
  }
  const Counts counts = counts_of(diff.findings);
  text += ": " + (counts.errors > 0 ? core::format_count(counts.errors, "new error") : "no new error");
  if (counts.warnings > 0) text += ", " + core::format_count(counts.warnings, "new warning");
  if (!diff.fixed.empty()) text += ", " + core::format_count(counts_of(diff.fixed).all()) + " fixed";
  return text + "\n";
}

std::string row(std::uint64_t before, std::uint64_t after, const std::string& subject) {
  constexpr std::size_t kWidth = 11;
  const std::string change = signed_bytes(before, after);
  return std::string(kWidth - std::min(kWidth, change.size()), ' ') + change + "  " + printable(subject) + "\n";
}

std::string course_of(const Change& change) {
  if (change.old_bytes == 0) return "added";
  if (change.new_bytes == 0) return "removed";
  return format_bytes(change.old_bytes) + " to " + format_bytes(change.new_bytes);
}

Json list_of(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) list.push_back(json_of(finding));
  return list;
}

}  // namespace

bool Diff::ok() const { return std::ranges::count(findings, Severity::error, &Finding::severity) == 0; }

Diff diff_of(const Report& before, const Report& after) {
  Diff diff{before.total_bytes(), after.total_bytes(), {}, only_in(after, before, false), only_in(before, after, true)};
  compare(before.tree(), after.tree(), after.tree().name, diff.changes);
  std::ranges::stable_sort(diff.changes, std::greater{},
                           [](const Change& change) { return distance(change.old_bytes, change.new_bytes); });
  return diff;
}

std::string text_of(const Diff& diff, const TextStyle& style) {
  std::string text = headline(diff) + text_of(diff.findings, style);
  if (!diff.fixed.empty()) text += "\n";
  for (const Finding& finding : diff.fixed) {
    text += "fixed[" + std::string(info(finding.code).name) + "]: " + printable(finding.path) + "\n";
  }
  if (!diff.changes.empty()) text += "\n";
  Change rest;
  for (std::size_t i = 0; i < diff.changes.size(); ++i) {
    const Change& change = diff.changes[i];
    if (i < style.rows) {
      const std::string type = change.type.empty() ? "" : change.type + ", ";
      text += row(change.old_bytes, change.new_bytes, change.path + "  (" + type + course_of(change) + ")");
    } else {
      rest.old_bytes += change.old_bytes;
      rest.new_bytes += change.new_bytes;
    }
  }
  if (diff.changes.size() > style.rows) {
    const std::string others = core::format_count(diff.changes.size() - style.rows, "smaller change");
    text += row(rest.old_bytes, rest.new_bytes, "[" + others + "]");
  }
  return text;
}

std::string json_text_of(const Diff& diff) {
  Json changes = Json::array();
  for (const Change& change : diff.changes) {
    changes.push_back({{"path", change.path},
                       {"type", change.type},
                       {"old_bytes", change.old_bytes},
                       {"new_bytes", change.new_bytes}});
  }
  return dump({{"schema", kSchema},
               {"ok", diff.ok()},
               {"old_bytes", diff.old_bytes},
               {"new_bytes", diff.new_bytes},
               {"changes", std::move(changes)},
               {"findings", list_of(diff.findings)},
               {"fixed", list_of(diff.fixed)}});
}

}  // namespace shipscan::report
