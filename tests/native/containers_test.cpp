#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <deque>
#include <filesystem>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <queue>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <system_error>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <valarray>
#include <variant>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

constexpr std::uint64_t kLength = 8;

template <typename Container>
void expect_the_one_open_file_is_found() {
  std::vector<Log> logs(300, Log{nullptr});
  logs[257] = Log();
  const Container container(logs.begin(), logs.end());
  const Report report = scan(container);
  EXPECT_EQ(summary(report), "file-handle object[257].file");
  EXPECT_EQ(report.total_bytes(), kHeader + kLength + (300 * sizeof(Log)));
  EXPECT_EQ(payload(Container()), kLength);
}

TEST(Sequences, Vector) { expect_the_one_open_file_is_found<std::vector<Log>>(); }
TEST(Sequences, Deque) { expect_the_one_open_file_is_found<std::deque<Log>>(); }
TEST(Sequences, List) { expect_the_one_open_file_is_found<std::list<Log>>(); }
TEST(Sequences, ForwardList) { expect_the_one_open_file_is_found<std::forward_list<Log>>(); }

TEST(Sequences, ManyBadElementsAreOneFindingWithACount) {
  EXPECT_EQ(findings(std::vector<Log>(100'000)), "file-handle object[*].file x100000");
}

TEST(Sequences, OnlyTheIndexThatVariesIsFolded) {
  std::vector<std::vector<Log>> grid(3);
  grid[2].resize(4);
  EXPECT_EQ(findings(grid), "file-handle object[2][*].file x4");
}

TEST(Sequences, ArraysOfAnyRankAreWalked) {
  struct Table {
    std::FILE* files[2][3] = {};  // NOLINT(modernize-avoid-c-arrays)
    std::array<Log, 2> logs{Log{nullptr}, Log()};
    std::array<Log, 0> none{};
  };
  Table table;
  table.files[1][2] = open_file();
  EXPECT_EQ(findings(table), "file-handle Table.files[1][2]; file-handle Table.logs[1].file");
}

TEST(Sequences, OverAlignedElementsAreFoundInNodes) {
  struct Wide {
    alignas(64) std::FILE* file = open_file();
  };
  struct Precise {
    long double value = 1;
    Log log;
  };
  EXPECT_EQ(findings(std::list<Wide>(2)), "file-handle object[*].file x2");
  EXPECT_EQ(findings(std::forward_list<Precise>(2)), "file-handle object[*].log.file x2");
  EXPECT_EQ(findings(std::make_shared<Wide>()), "file-handle object.file");
}

TEST(Sequences, SpecialOnesHaveTheirOwnSizes) {
  EXPECT_EQ(payload(std::vector<bool>(1001)), kLength + 126);
  EXPECT_EQ(payload(std::valarray<double>(100)), kLength + 800);
  EXPECT_EQ(payload(std::string(15, 'x')), kLength + 15);
  EXPECT_EQ(payload(std::string(16, 'x')), kLength + 16);
  EXPECT_EQ(payload(std::u32string(100, U'x')), kLength + 400);
}

TEST(Sequences, AdaptersAreSeenThrough) {
  std::queue<Log> queue;
  queue.emplace();
  EXPECT_EQ(findings(queue), "file-handle object[0].file");
}

TEST(Maps, AKeyShowsOnlyIfItLooksLikeAName) {
  using Logs = std::map<std::string, Log>;
  EXPECT_EQ(findings(Logs{{"eval", Log{nullptr}}, {"train", Log()}}), "file-handle object['train'].file");
  EXPECT_EQ(findings(Logs{{"données", Log()}}), "file-handle object['données'].file");
  EXPECT_EQ(findings(Logs{{"gr\xF6", Log()}}), "file-handle object[0].file");
  EXPECT_EQ(findings(Logs{{"a", Log{nullptr}}, {"ann@example.org", Log()}}), "file-handle object[1].file");
  EXPECT_EQ(findings(Logs{{"eval", Log()}, {"train", Log()}}), "file-handle object[*].file x2");
  EXPECT_EQ(findings(std::unordered_map<int, Log>{{9000, Log()}}), "file-handle object[0].file");
}

TEST(Maps, KeysAreWalkedToo) {
  EXPECT_EQ(findings(std::set<std::FILE*>{open_file()}), "file-handle object[0]");
  EXPECT_EQ(findings(std::unordered_multimap<std::FILE*, int>{{open_file(), 1}, {open_file(), 2}}),
            "file-handle object[*] x2");
}

TEST(Maps, ComparatorsAndHashersWithStateAreWalked) {
  const auto less = [log = Log()](int a, int b) { return log.file && a < b; };
  const auto hash = [log = Log()](int a) { return log.file ? std::hash<int>()(a) : 0; };
  EXPECT_EQ(findings(std::set<int, decltype(less)>(less)), "file-handle object.log.file");
  EXPECT_EQ(findings(std::unordered_set<int, decltype(hash)>(4, hash)), "file-handle object.log.file");
  EXPECT_EQ(findings(std::map<int, int, std::function<bool(int, int)>>(less)), "file-handle object.log.file");
}

TEST(Holders, OnlyTheActiveAlternativeCounts) {
  std::variant<long, Log, std::string> value = Log();
  EXPECT_EQ(findings(value), "file-handle object.file");
  value = 1L;
  EXPECT_EQ(findings(value), "");

  std::optional<Log> maybe = Log();
  EXPECT_EQ(findings(maybe), "file-handle object.file");
  maybe.reset();
  EXPECT_EQ(findings(maybe), "");
}

TEST(Holders, TuplesAreIndexedAndPairsAndAtomicsAreSeenThrough) {
  EXPECT_EQ(findings(std::tuple(1, std::pair(2, Log()))), "file-handle object[1].file");
  EXPECT_EQ(findings(std::atomic<std::FILE*>(open_file())), "file-handle object");
  EXPECT_EQ(findings(std::atomic<std::shared_ptr<Log>>(std::make_shared<Log>())), "file-handle object.file");
}

TEST(Holders, ValuesWithPointersInsideAreFine) {
  struct Values {
    std::filesystem::path path = "runs/first/model.bin";
    std::error_code error = std::make_error_code(std::errc::timed_out);
    const std::type_info* type = &typeid(int);
    std::ostringstream text{"twelve bytes"};
    std::mt19937 generator{1};  // NOLINT(bugprone-random-generator-seed)
    std::discrete_distribution<int> choice{1.0, 2.0};
  };
  const Report report = scan(Values());
  EXPECT_EQ(summary(report), "");
  EXPECT_EQ(node_at(report, "Values.path").bytes, kLength + 20);
  EXPECT_EQ(node_at(report, "Values.text").bytes, kLength + 12 + 56);
}

TEST(Allocators, OneWithStateIsRefusedAndItsElementsAreStillWalked) {
  EXPECT_EQ(findings(std::pmr::vector<Log>(1)), "unsupported-type object; file-handle object[0].file");
}

// The expected size is worked out through the containers' own interfaces.
TEST(Containers, RandomlyEditedOnesHaveTheSizeOfTheirContents) {
  struct Bag {
    std::deque<std::string> queue;
    std::multimap<int, std::list<short>> tree;
    std::unordered_map<std::string, std::vector<double>> table;
  };
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  Bag bag;
  for (int round = 0; round < 40; ++round) {
    for (int edit = 0; edit < 25; ++edit) {
      const std::string text(random() % 40, 'x');
      bag.queue.insert(random() % 2 == 0 ? bag.queue.begin() : bag.queue.end(), text);
      if (random() % 3 == 0) bag.queue.pop_front();
      bag.tree.emplace(random() % 100, std::list<short>(random() % 4));
      bag.tree.erase(static_cast<int>(random() % 300));
      bag.table[text + std::to_string(random() % 9)].resize(random() % 900);
    }
    std::uint64_t expected = (3 * kLength) + 24;
    for (const auto& text : bag.queue) expected += kLength + text.size();
    for (const auto& [key, list] : bag.tree) expected += sizeof key + kLength + (list.size() * sizeof(short));
    for (const auto& [key, row] : bag.table) expected += 8 + (2 * kLength) + key.size() + (row.size() * sizeof(double));
    ASSERT_EQ(payload(bag), expected) << "round " << round;
  }
}

}  // namespace
}  // namespace shipscan::test
