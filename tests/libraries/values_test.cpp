// Libraries' types that their layout describes, under ASan. tests/arrivals has many more.
#include <absl/container/flat_hash_map.h>
#include <gtest/gtest.h>

#include <Eigen/Core>
#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>
#include <boost/optional.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

constexpr const char* kLong = "a text that is too long to lie inside its string";

TEST(Eigen, MatricesOfEveryKindArriveAndCanBeResized) {
  const Eigen::MatrixXd dense = Eigen::MatrixXd::Random(30, 20);
  const Eigen::VectorXf column = Eigen::VectorXf::LinSpaced(7, 0, 1);
  auto task = [dense, &column, rows = Eigen::Matrix<int, 3, Eigen::Dynamic>::Constant(3, 5, 2).eval(),
               unaligned = Eigen::Matrix<float, -1, 2, Eigen::DontAlign>::Ones(9, 2).eval(),
               fixed = Eigen::Matrix4f::Identity().eval(), none = Eigen::ArrayXXd(0, 4),
               many = std::vector(3, column)]() mutable {
    const std::string before = text(dense, column, rows, unaligned, fixed, none.cols(), many.back());
    rows.conservativeResize(3, 500);
    unaligned.resize(100, 2);
    return before;
  };
  const std::string elsewhere = run_elsewhere(task);
  EXPECT_EQ(elsewhere, task());
  const Report report = scan(task);
  EXPECT_EQ(node_at(report, "task.dense").bytes, (600 * sizeof(double)) + 24);
  EXPECT_EQ(node_at(report, "task.dense").detail, "600 elements");
}

TEST(Eigen, AMapTravelsOnlyWithItsData) {
  const std::vector<float> data(12, 3);
  const Eigen::Map<const Eigen::MatrixXf> view(data.data(), 3, 4);
  EXPECT_EQ(run_elsewhere([view, &data] { return text(view.sum(), data.size()); }), "36 12");
  EXPECT_EQ(findings([view] { return view.sum(); }), "raw-pointer task.view");
}

TEST(Json, EveryKindOfValueArrivesAndKeysAreNames) {
  auto config = nlohmann::json::parse(R"({"model": {"layers": [64, -1, 0.5, null, true], "name": "net"}})");
  config["weights"] = nlohmann::json::binary(std::vector<std::uint8_t>(5000, 7));
  config["note"] = kLong;
  const auto task = [config, ordered = nlohmann::ordered_json::parse(R"({"z": 1, "a": ["x"]})")] {
    return config.dump() + ordered.dump();
  };
  EXPECT_EQ(run_elsewhere(task), task());
  const Contributor top = scan(task).largest(1).at(0);
  EXPECT_EQ(top.path, "task.config['weights']");
  EXPECT_EQ(top.type, "nlohmann::json");
}

TEST(Containers, WhatLiesInPlaceArrives) {
  auto task = [some = boost::optional<std::string>(kLong), none = boost::optional<std::string>(),
               fixed = boost::container::static_vector<long, 4>{1, 2},
               small = boost::container::small_vector<int, 4>{3, 4}]() mutable {
    small.resize(100, 1);
    return text(*some, none.has_value(), fixed.back(), small[1], small.back());
  };
  const std::string elsewhere = run_elsewhere(task);
  EXPECT_EQ(elsewhere, task());
}

using Counts = absl::flat_hash_map<std::string, long>;

void declare_counts() {
  declare_codec<Counts>([](const Counts& counts) { return std::map(counts.begin(), counts.end()); },
                        [](const std::map<std::string, long>& saved) { return Counts(saved.begin(), saved.end()); });
}

TEST(Containers, ACodecOfTheUsersComesFirst) {
  declare_counts();
  const auto task = [counts = Counts{{kLong, 1}, {"b", 2}}] { return text(counts.at(kLong), counts.at("b")); };
  EXPECT_EQ(run_elsewhere<declare_counts>(task), "1 2");
  EXPECT_NE(run_elsewhere(task).find("the sender had a codec for absl::flat_hash_map"), std::string::npos);
}

}  // namespace
}  // namespace shipscan::test
