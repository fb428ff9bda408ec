// Under jemalloc, where the tests set BLOCKS_TOUCH, the end of one array is the start of the next.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "arrivals/trips.hpp"

namespace shipscan::test {
namespace {

using Row = std::vector<double>;

class Neighbours : public testing::Test {
 protected:
  // Where blocks can touch, `second` starts at the end of `first`.
  void SetUp() override {
    std::vector<Row> rows(256, Row(8));
    std::ranges::sort(rows, {}, [](const Row& row) { return row.data(); });
    auto found = std::ranges::adjacent_find(rows, [](Row& a, Row& b) { return a.data() + a.size() == b.data(); });
    ASSERT_EQ(found != rows.end(), touch);
    if (!touch) found = rows.begin();
    first = std::move(found[0]);
    second = std::move(found[1]);
  }

  const bool touch = std::getenv("BLOCKS_TOUCH") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  Row first;
  Row second;
};

TEST_F(Neighbours, ANameSaysWhichArrayAPointerBelongsTo) {
  const auto task = [&a = first, &b = second, end = first.data() + 8, begin = second.data()] {
    return text(end == a.data() + 8, begin == b.data());
  };
  EXPECT_EQ(findings(task), "");
  EXPECT_EQ(run_elsewhere(task), "1 1");
}

TEST_F(Neighbours, WithNoSuchNameItIsTakenForTheStartAndWarnedOf) {
  const auto task = [&a = first, &b = second, weights = second.data()] { return text(a.size(), weights == b.data()); };
  EXPECT_EQ(warnings(task), touch ? "guessed-extent task.weights" : "");
  EXPECT_EQ(run_elsewhere(task), "8 1");
}

TEST_F(Neighbours, TheOtherValuesOfAMemberShowWhatItIsFor) {
  const auto starts = [&a = first, &b = second, rows = std::vector{first.data(), second.data()}] {
    return text(rows[0] == a.data(), rows[1] == b.data());
  };
  EXPECT_EQ(findings(starts), "");
  EXPECT_EQ(run_elsewhere(starts), "1 1");
  const auto ends = [&a = first, &b = second, bounds = std::vector{first.end(), second.end()}] {
    return text(bounds[0] == a.end(), bounds[1] == b.end());
  };
  EXPECT_EQ(warnings(ends), touch ? "guessed-extent task.bounds[*] x2" : "");
  EXPECT_EQ(run_elsewhere(ends), "1 1");
}

TEST_F(Neighbours, TheSecondOfAPairOfBoundsIsAnEnd) {
  const auto beside = [&a = first, &b = second, from = first.begin(), last = first.end()] {
    return text(last - from, a.size(), b.size());
  };
  EXPECT_EQ(warnings(beside), touch ? "guessed-extent task.last" : "");
  EXPECT_EQ(run_elsewhere(beside), "8 8 8");
  const auto alone = [&a = first, lo = first.data(), hi = first.data() + 8] { return text(hi - lo, a.size()); };
  EXPECT_EQ(findings(alone), "");
  const auto empty = [&a = first, &b = second, begin = second.data(), end = second.data()] {
    return text(end - begin, a.size(), b.size());
  };
  EXPECT_EQ(run_elsewhere(empty), "0 8 8");
}

TEST_F(Neighbours, AnArrayThatIsNotShippedIsNotTheEndOfOneThatIs) {
  EXPECT_EQ(findings([&a = first, other = second.data()] { return a[0] + other[7]; }), "raw-pointer task.other");
  const auto named = [&a = first, end = first.data() + 8] { return text(end - a.data()); };
  EXPECT_EQ(findings(named), "");
  EXPECT_EQ(run_elsewhere(named), "8");
}

}  // namespace
}  // namespace shipscan::test
