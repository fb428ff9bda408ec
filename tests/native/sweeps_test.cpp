// Large containers of flat elements. scan() compares each report with that of a walk without sweeps.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <list>
#include <random>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"
#include "support/shipping.hpp"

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
  void* victim = &texts[200];
  const char* own = texts[200].data();
  for (const char* data : {texts[100].c_str(), static_cast<const char*>(unreadable<char>())}) {
    std::memcpy(victim, static_cast<const void*>(&data), sizeof data);
    EXPECT_EQ(findings(texts), "dangling-pointer object[200]");
  }
  std::memcpy(victim, static_cast<const void*>(&own), sizeof own);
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
