#include <gtest/gtest.h>

#include <array>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

TEST(RawPointers, OneIntoShippedDataIsFineInEitherOrder) {
  struct Reader {
    const float* before = nullptr;
    std::vector<float> data = std::vector<float>(10);
    const float* after = nullptr;
  };
  Reader reader;
  reader.before = reader.after = &reader.data[7];
  EXPECT_EQ(findings(reader), "");
}

TEST(RawPointers, OneOutOfTheGraphNeedsItsExtent) {
  struct Halo {
    const float* values;
  };
  const std::vector<float> elsewhere(10);
  const Report report = scan(Halo{elsewhere.data()});
  EXPECT_EQ(summary(report), "raw-pointer Halo.values");
  EXPECT_NE(report.findings().at(0).help.find("shipscan::declare_extent<Halo>(\"values\", count)"), std::string::npos);
}

TEST(RawPointers, IteratorsAndEndsBelongToTheirContainer) {
  struct Cursor {
    std::vector<std::string>::iterator end;
    std::list<int>::iterator node;
    std::vector<std::string> words{"a", "b"};
    std::list<int> numbers{1, 2};
    const int* last = nullptr;
    std::array<int, 4> inline_data{};
  };
  Cursor cursor;
  cursor.end = cursor.words.end();
  cursor.node = cursor.numbers.begin();
  cursor.last = cursor.inline_data.data() + cursor.inline_data.size();
  EXPECT_EQ(findings(cursor), "");
}

TEST(RawPointers, ANeighbourOfAShippedObjectIsNotInsideIt) {
  struct Head {
    const double* values;
  };
  struct {
    Head head;
    std::array<double, 8> values;
  } frame{};
  frame.head.values = frame.values.data();
  EXPECT_EQ(findings(frame.head), "raw-pointer Head.values");
}

TEST(RawPointers, LiteralsAndConstantsAreTheSameOnTheWorker) {
  static constexpr std::array<int, 3> kTable{1, 2, 3};
  const auto task = [name = "literal", view = std::string_view("text"), table = kTable.data()] {
    return name[0] + view[0] + table[0];
  };
  EXPECT_EQ(findings(task), "");
}

TEST(RawPointers, AMutableGlobalIsNot) {
  static int counter = 0;
  ++counter;
  EXPECT_EQ(findings([pointer = &counter] { return *pointer; }), "raw-pointer task.pointer");
}

TEST(RawPointers, TheClassBehindOneIsStillWalked) {
  struct Client {
    const Log* current = nullptr;
    const float* cursor = nullptr;
    std::vector<Log> logs{Log()};
    std::vector<float> data = std::vector<float>(1000);
  };
  Client client;
  client.current = client.logs.data();
  client.cursor = &client.data[1];
  const Report report = scan([pointer = &client] { return pointer->cursor; });
  EXPECT_EQ(summary(report), "raw-pointer task.pointer; file-handle task.pointer.logs[0].file");
  EXPECT_EQ(node_at(report, "task.pointer.data").bytes, 4008U);
}

TEST(RawPointers, OneIsNotExcusedByWhatOnlyItReaches) {
  struct Parent;
  struct Child {
    Parent* parent;
  };
  struct Parent {
    std::vector<Child> children;
  };
  Parent parent;
  parent.children.push_back({&parent});
  EXPECT_EQ(findings([child = parent.children.data()] { return child; }),
            "raw-pointer task.child; raw-pointer task.child.parent");
}

TEST(RawPointers, VoidAndIncompleteTypesAreOpaque) {
  struct Hidden;
  int target = 0;
  const auto task = [data = static_cast<void*>(&target), hidden = reinterpret_cast<Hidden*>(&target),
                     none = static_cast<void*>(nullptr)] { return data == hidden || none; };
  EXPECT_EQ(findings(task), "opaque-pointer task.data; opaque-pointer task.hidden");
}

TEST(References, APartAndItsWholeAreChargedAndReportedOnceInEitherOrder) {
  struct Whole {
    std::vector<char> data = std::vector<char>(1000);
    Log log;
  };
  const Whole whole;
  const auto part_first = [&data = whole.data, &log = whole.log, &whole] { return &data == &whole.data && log.file; };
  const auto whole_first = [&whole, &data = whole.data, &log = whole.log] { return &data == &whole.data && log.file; };
  EXPECT_EQ(findings(part_first), "file-handle task.log.file");
  EXPECT_EQ(findings(whole_first), "file-handle task.whole.log.file");
  EXPECT_EQ(payload(part_first), (3UL * 8) + kRegion + 1008 + 8);
  EXPECT_EQ(payload(whole_first), payload(part_first));
}

TEST(References, AChildLeadsToTheParentThatOwnsIt) {
  struct Parent;
  struct Child {
    Parent& parent;
    Log log;
  };
  struct Parent {
    Child child{*this, {}};
    Log journal;
  };
  const Parent parent;
  EXPECT_EQ(findings(parent.child), "file-handle Child.parent.journal.file; file-handle Child.log.file");
}

TEST(Views, OnlyTheViewedRangeIsShippedAndOverlapsCountOnce) {
  const std::vector<float> data(10'000);
  const std::span all(data);
  EXPECT_EQ(payload(all.subspan(10, 100)), 16U + kRegion + 400);
  EXPECT_EQ(payload(all.first<7>()), 16U + kRegion + 28);
  EXPECT_EQ(payload(std::array{all.subspan(0, 100), all.subspan(50, 100)}), 32U + kRegion + 600);
  EXPECT_EQ(payload([view = all.first(100), &data] { return view[0] + data[0]; }), 16U + 8 + kRegion + 8 + 40'000);
}

TEST(Views, AViewOfAnObjectsBytesDoesNotHideItsHandle) {
  const Log log;
  const auto task = [bytes = std::as_bytes(std::span(&log, 1)), &log] { return bytes.empty() || log.file; };
  EXPECT_EQ(findings(task), "file-handle task.log.file");
}

TEST(Views, ManyOverlappingWindowsEachCostOnlyWhatIsNew) {
  const std::vector<std::string> words(40'000, "a");
  std::vector<std::span<const std::string>> windows;
  windows.reserve(20'000);
  for (std::size_t i = 0; i < 20'000; ++i) windows.push_back(std::span(words).subspan(i, 20'001));
  EXPECT_EQ(payload(windows), 8U + (20'000UL * 16) + kRegion + (40'000UL * 9));
}

TEST(Views, ViewedObjectsAreWalked) {
  const std::vector<Log> logs{Log(), Log{nullptr}, Log()};
  EXPECT_EQ(findings(std::span(logs).subspan(1)), "file-handle object[1].file");
}

}  // namespace
}  // namespace shipscan::test
