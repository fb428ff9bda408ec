#include <gtest/gtest.h>

#include <array>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

struct Record {
  std::string path = "train/0001.jpg";
  int label = 0;
  std::array<float, 4> box{};
};

TEST(Sizes, ElementsFoldAndTheirMembersKeepTheirNames) {
  const Report report = scan([records = std::vector<Record>(1000)] { return records.size(); });
  EXPECT_EQ(node_at(report, "task.records[*]").count, 1000U);
  EXPECT_EQ(node_at(report, "task.records[*].path").bytes, 1000U * (8 + 14));
  EXPECT_EQ(node_at(report, "task.records[*].box").bytes, 1000U * 16);
  EXPECT_EQ(report.largest(1).at(0).path, "task.records[*]");
}

TEST(Sizes, PlainElementsAreNamedWithoutBeingVisited) {
  struct Point {
    double x;
    char tag;
  };
  const Report report = scan(std::vector<Point>(1000));
  EXPECT_EQ(node_at(report, "object[*].x").bytes, 8000U);
  EXPECT_EQ(node_at(report, "object[*][other]").bytes, 7000U);
}

TEST(Sizes, AnOutlierKeepsItsOwnRow) {
  std::vector<Record> records(1000);
  records[321].path.resize(1'000'000);
  const Report report = scan(records);
  EXPECT_EQ(report.largest(1).at(0).path, "object[321].path");
  EXPECT_EQ(node_at(report, "object[321].path").bytes, 1'000'008U);
  EXPECT_EQ(node_at(report, "object[*].path").bytes, 999U * (8 + 14));
}

TEST(Sizes, AMapWithFewNamesIsSplitByKey) {
  const std::map<std::string, std::vector<float>> splits{{"test", std::vector<float>(1000)},
                                                         {"train", std::vector<float>(6000)}};
  const std::vector<Contributor> rows = scan(splits).largest(2);
  EXPECT_EQ(rows.at(0).path, "object['train']");
  EXPECT_EQ(rows.at(0).type, "std::vector<float>");
  EXPECT_EQ(rows.at(1).path, "object['test']");
}

TEST(Sizes, TypesAreSpelledAsPeopleWriteThem) {
  struct Types {
    std::vector<std::string> words;
    std::unordered_map<std::string, std::vector<unsigned long>> index;
    std::unique_ptr<std::map<int, short>> table;
    const char* name = nullptr;
    double (*function)(int, float) = nullptr;
  };
  const Report report = scan(Types());
  EXPECT_EQ(node_at(report, "Types.words").type, "std::vector<std::string>");
  EXPECT_EQ(node_at(report, "Types.index").type, "std::unordered_map<std::string, std::vector<unsigned long>>");
  EXPECT_EQ(node_at(report, "Types.table").type, "std::unique_ptr<std::map<int, short>>");
  EXPECT_EQ(node_at(report, "Types.name").type, "const char*");
  EXPECT_EQ(node_at(report, "Types.function").type, "double(*)(int, float)");
}

TEST(Sizes, TheWarningStartsAtTenMegabytes) {
  const auto task = [](std::size_t bytes) { return [table = std::vector<char>(bytes)] { return table.size(); }; };
  EXPECT_EQ(findings(task(9'999'000)), "");
  EXPECT_EQ(findings(task(10'000'000)), "large-capture task.table");
}

TEST(Sizes, NoValueReachesTheReport) {
  const std::map<std::string, std::string> secrets{{"sk-live-4f9a8b7c6d5e", std::string(9000, 'Q')},
                                                   {"user", "hunter2"}};
  const Report report = scan(secrets, {.warn_bytes = 100});
  const std::string everything = report.to_json() + report.to_text();
  for (const char* value : {"4f9a8b", "QQQ", "hunter2"}) EXPECT_EQ(everything.find(value), std::string::npos) << value;
}

}  // namespace
}  // namespace shipscan::test
