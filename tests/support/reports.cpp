#include "support/reports.hpp"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "native/inspect.hpp"

namespace shipscan::test {
namespace {

using Entry = std::pair<std::string, const SizeNode*>;

std::vector<Entry> all_nodes(const Report& report) {
  std::vector<Entry> nodes{{report.tree().name, &report.tree()}};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto [path, node] = nodes[i];
    for (const SizeNode& child : node->children) {
      nodes.emplace_back(path + (child.name.starts_with('[') ? "" : ".") + child.name, &child);
    }
  }
  return nodes;
}

}  // namespace

Report checked(Report report) {
  for (const auto& [path, node] : all_nodes(report)) {
    std::uint64_t sum = 0;
    for (const SizeNode& child : node->children) sum += child.bytes;
    EXPECT_TRUE(node->children.empty() || sum == node->bytes) << path << ": " << sum << " of " << node->bytes;
    EXPECT_LE(node->bytes, report.total_bytes()) << path;
  }
  std::uint64_t listed = 0;
  for (const Contributor& row : report.largest(SIZE_MAX)) listed += row.bytes;
  EXPECT_LE(listed, report.total_bytes());
  for (const Finding& finding : report.findings()) {
    EXPECT_EQ(finding.path.find("_M_"), std::string::npos) << finding.path;
    EXPECT_FALSE(finding.message.empty() || finding.help.empty()) << finding.path;
  }
  return report;
}

void check_promise(const Report& report, const volatile void* object, const detail::RootType& type,
                   const Options& options) {
  EXPECT_EQ(report.to_json(),
            native::inspect_object(object, type.type, options, {}, native::Pace::stepwise).report.to_json());
  if (!report.ok() || !report.silenced().empty()) return;
  std::vector<std::byte> bytes;
  detail::pack(object, type.type, options, bytes);
  EXPECT_EQ(bytes.size(), report.total_bytes());
  const std::shared_ptr<void> copy = detail::unpack(bytes, type);
  const Report again = detail::inspect(copy.get(), type.type, options);
  EXPECT_EQ(summary(again), summary(report));
  EXPECT_EQ(again.total_bytes(), report.total_bytes());
}

std::string summary(const Report& report) {
  std::string text;
  for (const Finding& finding : report.findings()) {
    text += (text.empty() ? "" : "; ") + std::string(info(finding.code).name) + " " + finding.path;
    if (finding.count != 1) text += " x" + std::to_string(finding.count);
  }
  return text;
}

const SizeNode& node_at(const Report& report, std::string_view path) {
  std::string known;
  for (const auto& [name, node] : all_nodes(report)) {
    if (name == path) return *node;
    known += "\n  " + name;
  }
  ADD_FAILURE() << "no node " << path << " among:" << known;
  static const SizeNode none;
  return none;
}

}  // namespace shipscan::test
