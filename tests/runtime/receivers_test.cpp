#include "runtime/receivers.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace shipscan::runtime {
namespace {

constexpr std::uint64_t kMemory = 1000;

RankFacts rank_on(int node, int gpus, char gpu) {
  return {.memory_limit = kMemory, .node = node, .gpus = gpus, .gpu = {gpu}, .host = {static_cast<char>('a' + node)}};
}

std::string messages(const std::vector<RankFacts>& ranks, std::uint64_t payload = 1) {
  std::string all;
  for (const core::Problem& problem : node_problems(ranks, payload)) {
    all += std::string(info(problem.code).name) + ": " + problem.message;
  }
  return all;
}

TEST(Receivers, EachRankNeedsAGpuOfItsOwn) {
  EXPECT_EQ(messages({rank_on(0, 2, 'x'), rank_on(0, 2, 'y'), rank_on(2, 1, 'z'), rank_on(2, 1, 'z')}),
            "device-mismatch: 2 workers on c would share 1 GPU");
}

TEST(Receivers, ASchedulerMayShowEachRankOnlyItsOwnGpu) {
  EXPECT_EQ(messages({rank_on(0, 1, 'x'), rank_on(0, 1, 'y')}), "");
}

TEST(Receivers, OneNodeWithoutAGpuPutsAllOnTheCpu) {
  const std::vector ranks{rank_on(0, 1, 'x'), rank_on(0, 1, 'x'), rank_on(2, 0, 0)};
  EXPECT_EQ(messages(ranks), "");
  EXPECT_TRUE(receiver_of(ranks).lacks_gpu);
  EXPECT_EQ(receiver_of(ranks).name, "worker 2 on c");
}

// Each rank's GPUs are letters, and so is each choice.
std::string chosen(const std::vector<std::string>& seen) {
  std::vector<GpuList> lists(seen.size());
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    for (const char gpu : seen[rank]) lists[rank].gpus.at(lists[rank].count++).uuid = {gpu};
  }
  std::string taken;
  for (const int number : choose_gpus(lists)) taken += seen[taken.size()].at(number);
  return taken;
}

TEST(GpuChoice, RanksThatSeeAllTakeThemInOrder) { EXPECT_EQ(chosen({"abcd", "abcd", "abcd"}), "abc"); }

TEST(GpuChoice, NoGpuIsSharedWhileAnotherCouldBeUsed) {
  EXPECT_EQ(chosen({"ab", "cd", "ab", "cd"}), "acbd");
  EXPECT_EQ(chosen({"ab", "bc", "a"}), "bca");
  EXPECT_EQ(chosen({"ab", "a", "a"}), "baa");
}

TEST(Receivers, TheCopiesMustFitEachNode) {
  const std::vector ranks{rank_on(0, 0, 0), rank_on(1, 0, 0), rank_on(1, 0, 0)};
  EXPECT_EQ(messages(ranks, 250), "");
  EXPECT_EQ(messages(ranks, 300), "payload-too-large: 2 workers on b would need 1.2 kB for this, and may use 1.0 kB");
}

}  // namespace
}  // namespace shipscan::runtime
