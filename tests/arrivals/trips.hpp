// Each value of a real library either gives the same result in a separately started process, or is refused with one
// finding that names the way out. The program prints how many did which.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {

inline const std::string kLong = "a text that is too long to lie inside its string";

void count_arrival();
void expect_way_out(const Report& report, std::string_view way_out);

/// One value is captured, so that its destructor runs there, and one is referred to, so that shipscan takes it apart.
/// `use` may change its argument, and should, to show that the copy is in working order.
template <typename Make, typename Use>
void arrives(Make make, Use use) {
  auto lent = make();
  auto task = [own = make(), &lent, use]() mutable { return use(own) + "; " + use(lent); };
  const Report report = scan(task);
  ASSERT_EQ(summary(report), "") << report;
  const std::string elsewhere = run_elsewhere(task);
  EXPECT_EQ(elsewhere, task()) << report;
  count_arrival();
}

template <typename T>
void is_refused(const T& value, std::string_view way_out = "declare_codec") {
  expect_way_out(scan([&value] { return &value; }), way_out);
}

}  // namespace shipscan::test
