// Large containers of flat elements. scan() compares each report with that of a walk without sweeps, and twins() the
// payloads too.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <list>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"
#include "support/shipping.hpp"
#include "support/stepwise.hpp"

namespace shipscan::test {
namespace {

struct Sample {
  struct Box {
    float width;
    short height;
  };
  std::string path;
  int label;
  std::vector<Box> boxes;
  std::u16string caption;
};

std::vector<Sample> shuffled_samples(std::size_t count) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Sample> samples;
  samples.reserve(count);
  while (samples.size() < count) {
    samples.push_back({std::string(random() % 200, 'x'), 1, std::vector<Sample::Box>(random() % 3),
                       std::u16string(random() % 12, u'y')});
  }
  std::ranges::shuffle(samples, random);
  return samples;
}

constexpr std::size_t kMillion = 1'000'000;
constexpr int kLargeTable = 40'000;

// Fails unless the fast paths give the report and the payload that the slow ones do.
template <typename T>
Report twins(const T& object) {
  const Packed slow = pack_stepwise(&object, detail::root_anchor<T>());
  EXPECT_EQ(checked(shipscan::inspect(object)).to_json(), slow.report.to_json());
  if (slow.report.ok()) {
    EXPECT_TRUE(pack(object) == slow.bytes);
    EXPECT_EQ(slow.bytes.size(), slow.report.total_bytes());
  }
  return slow.report;
}

template <typename T>
void expect_twins_and_arrival(const T& object) {
  EXPECT_EQ(summary(twins(object)), "");
  EXPECT_TRUE(*unpack<T>(pack(object)) == object);
}

// Gives a string other text for a while.
class Redirected {
 public:
  Redirected(std::string& string, const char* text) : word_(&string), own_(string.data()) { point_to(text); }
  Redirected(const Redirected&) = delete;
  Redirected& operator=(const Redirected&) = delete;
  ~Redirected() { point_to(own_); }

 private:
  void point_to(const char* text) { std::memcpy(word_, static_cast<const void*>(&text), sizeof text); }

  void* word_;
  const char* own_;
};

TEST(Sweeps, OddStringsAmongAMillion) {
  struct Row {
    int label;
    std::string name;
  };
  std::vector<Row> rows(kMillion);
  const std::string letters = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnop";
  for (std::size_t i = 0; i < kMillion; ++i) {
    rows[i].label = static_cast<int>(i);
    rows[i].name.append(letters.data(), i % letters.size());
  }
  rows[500'000].name.assign(100'000, 'x');
  rows[500'100].name.assign(40, 'x').clear();  // Empty, and yet on the heap.
  rows[500'200].name.assign(3000, 'y');
  EXPECT_TRUE(twins(rows).ok());

  rows[500'300].name.resize(40);
  rows[500'301].name.resize(40);
  rows[500'400].name.resize(40);
  const Redirected stale(rows[500'301].name, rows[500'300].name.data());
  const Redirected wild(rows[500'400].name, unreadable<char>());
  EXPECT_EQ(summary(twins(rows)), "dangling-pointer object[*].name x2; large-capture object[*]");
}

TEST(Sweeps, AnOddNodeAmongAMillion) {
  std::unordered_map<std::size_t, std::string> table(kMillion);
  for (std::size_t i = 0; i < kMillion; ++i) table[i].append(i % 64 == 0 ? 40 : 3, 'x');
  const Redirected stale(table[500'032], table[640].data());
  EXPECT_FALSE(twins(table).ok());
}

TEST(Sweeps, ATableThatIsGivenBackKeepsItsOutlierAndItsPointers) {
  struct Index {
    std::unordered_map<std::string, std::vector<int>> postings;
    const int* end = nullptr;
  } index;
  for (int i = 0; i < kLargeTable; ++i) index.postings[std::string(i % 30, 'w') + std::to_string(i)].assign(i % 4, i);
  expect_twins_and_arrival(index.postings);
  index.postings["20010"].resize(100'000);
  expect_twins_and_arrival(index.postings);
  index.end = std::to_address(index.postings["w31"].end());
  EXPECT_EQ(summary(twins(index)), "");
}

TEST(Sweeps, AReferenceIntoALargeTableIsChargedOnceInEitherOrder) {
  std::unordered_map<int, std::string> table;
  for (int i = 0; i < kLargeTable; ++i) table[i].assign(20, 'x');
  const std::string& one = table[kLargeTable / 2];
  EXPECT_EQ(payload([&table, &one] { return table.size() + one.size(); }),
            payload([&one, &table] { return one.size() + table.size(); }));
}

TEST(Sweeps, EveryFlatKindIsWrittenAsItIsOneByOne) {
  std::vector<std::u16string> texts;
  std::deque<std::vector<short>> rows;
  std::vector<std::pair<char, std::vector<double>>> labelled;
  std::unordered_multimap<char, long> padded;  // Its hashes are not cached, and its plain elements have padding.
  std::unordered_set<std::string> words;
  for (int i = 0; i < kLargeTable; ++i) {
    const std::size_t size = i == kLargeTable / 2 ? 50'000 : i % 23;
    texts.emplace_back(size, static_cast<char16_t>(i));
    rows.emplace_back(size, static_cast<short>(i));
    labelled.emplace_back(static_cast<char>(i), std::vector<double>(size, i));
    padded.emplace(static_cast<char>(i), i);
    words.insert(std::string(i % 23, 'w') + std::to_string(i));
  }
  expect_twins_and_arrival(texts);
  expect_twins_and_arrival(rows);
  expect_twins_and_arrival(labelled);
  expect_twins_and_arrival(words);
  EXPECT_EQ(summary(twins(padded)), "");
  EXPECT_EQ(unpack<decltype(padded)>(pack(padded))->count('a'), padded.count('a'));
  EXPECT_EQ(summary(twins(shuffled_samples(5000))), "");
}

TEST(Sweeps, ATableWithoutCachedHashesFindsEveryKeyOnArrival) {
  std::unordered_map<long, long> table;
  for (long i = 0; i < kLargeTable; ++i) table.emplace(i * i, i);
  const auto copy = unpack<decltype(table)>(pack(table));
  EXPECT_TRUE(table == *copy && *copy == table);
  EXPECT_TRUE(std::ranges::equal(table, *copy));
}

TEST(Sweeps, ATableThatChangesAfterItsInspectionIsNotWrittenFromFreedNodes) {
  struct Evictor {
    std::unordered_map<int, int>* table = nullptr;
  };
  struct Cache {
    std::unordered_map<int, int> table;
    Evictor evictor;
  } cache;
  for (int i = 0; i < kLargeTable; ++i) cache.table.emplace(i, i);
  cache.evictor.table = &cache.table;
  declare_codec<Evictor>([](const Evictor& evictor) { return evictor.table->erase(kLargeTable / 2); },
                         [](std::size_t /*erased*/) { return Evictor(); });
  EXPECT_THROW(static_cast<void>(pack(cache)), std::runtime_error);
}

TEST(Sweeps, AnOutlierKeepsItsRow) {
  std::vector<Sample> samples = shuffled_samples(500);
  samples[321].boxes.resize(100'000);
  EXPECT_EQ(scan(samples).largest(1).at(0).path, "object[321].boxes[*]");
  EXPECT_EQ(scan(std::deque(samples.begin(), samples.end())).largest(1).at(0).path, "object[321].boxes[*]");
  EXPECT_EQ(scan(std::list(samples.begin(), samples.end())).largest(1).at(0).path, "object[321].boxes[*]");
}

TEST(Sweeps, AViewIntoAnElementIsChargedOnceInEitherOrder) {
  std::vector<Sample> samples = shuffled_samples(500);
  samples[77].caption.assign(100, u'z');
  const std::u16string_view view = samples[77].caption;
  const std::uint64_t alone = payload([&samples] { return samples.size(); });
  EXPECT_EQ(payload([&samples, view] { return samples.size() + view.size(); }), alone + 16);
  EXPECT_EQ(payload([view, &samples] { return view.size() + samples.size(); }), alone + 16);
}

TEST(Sweeps, AStaleOrWildStringIsBlamedAlone) {
  std::vector<std::string> texts(300, std::string(40, 'x'));
  for (const char* data : {texts[100].c_str(), static_cast<const char*>(unreadable<char>())}) {
    const Redirected redirected(texts[200], data);
    EXPECT_EQ(findings(texts), "dangling-pointer object[200]");
  }
}

TEST(Sweeps, ALargeTableArrivesInItsOrder) {
  std::unordered_map<std::string, int> vocabulary;
  for (int i = 0; i < 40'000; ++i) vocabulary.emplace(std::string(i % 30, 'w') + std::to_string(i), i);
  const auto task = [&vocabulary] {
    std::size_t mixed = 0;
    for (const auto& [word, number] : vocabulary) mixed = (mixed * 31) + vocabulary.count(word) + number;
    return text(mixed);
  };
  EXPECT_EQ(findings(task), "");
  EXPECT_EQ(run_elsewhere(task), task());
}

TEST(Sweeps, ALargeTableWhoseLinksLoopEnds) {
  std::unordered_map<long, long> table;
  for (long i = 0; i < 40'000; ++i) table.emplace(i, i);
  const auto link_of = [&table](long position) {
    return reinterpret_cast<void**>(&*std::next(table.begin(), position)) - 1;
  };
  void** link = link_of(30'000);
  void* next = std::exchange(*link, static_cast<void*>(link_of(100)));
  EXPECT_EQ(findings(table), "dangling-pointer object");
  *link = next;
}

}  // namespace
}  // namespace shipscan::test
