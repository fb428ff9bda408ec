#include "arrivals/trips.hpp"

#include <iostream>

namespace shipscan::test {
namespace {

class Counts : public testing::Environment {
 public:
  void TearDown() override { std::cout << arrived << " arrived, " << refused << " were refused\n"; }

  int arrived = 0;
  int refused = 0;
};

auto* const counts = static_cast<Counts*>(testing::AddGlobalTestEnvironment(new Counts));

}  // namespace

void count_arrival() { ++counts->arrived; }

void expect_way_out(const Report& report, std::string_view way_out) {
  ASSERT_EQ(report.findings().size(), 1) << report;
  EXPECT_FALSE(report.ok()) << report;
  EXPECT_TRUE(report.findings()[0].path.starts_with("task.value")) << report;
  EXPECT_NE(report.findings()[0].help.find(way_out), std::string::npos) << report;
  ++counts->refused;
}

}  // namespace shipscan::test
