#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

// Declarations last for the whole process, so each test has types of its own.

TEST(RegisterHandle, AnIncompleteTypeGetsItsCodeAndHelp) {
  struct Session;
  auto* const session = pointer_at<Session>(0x1000);
  const auto task = [session = session, none = static_cast<Session*>(nullptr)] { return session == none; };
  EXPECT_EQ(findings(task), "opaque-pointer task.session");

  register_handle<Session>(Code::connection, "log in on the worker");
  const Report report = scan(task);
  EXPECT_EQ(summary(report), "connection task.session");
  EXPECT_EQ(report.findings().at(0).help, "log in on the worker");
}

TEST(RegisterHandle, AClassWithATestIsAHandleOnlyWhileLive) {
  struct Lease {
    long token;
  };
  register_handle<Lease>(Code::lock, "", [](const Lease& lease) { return lease.token != 0; });
  EXPECT_EQ(findings(std::vector<Lease>{{0}, {5}}), "lock object[1]");
}

TEST(RegisterHandle, AnotherClassOfTheSameNameIsLeftAlone) {
  struct Lease {
    long token;
  };
  struct Other {
    static void declare() {
      struct Lease {};
      register_handle<Lease>(Code::lock);
    }
  };
  Other::declare();
  EXPECT_EQ(findings(Lease{5}), "");
}

using queue_id = long;

template <typename T>
struct Remote {
  T value;
};

TEST(RegisterHandle, TypedefsAndTemplatesGoByName) {
  struct Job {
    queue_id open = 4;
    queue_id closed = -1;
    long number = 4;
    Remote<int> remote{};
  };
  register_handle("shipscan::test::queue_id", Code::connection);
  register_handle("shipscan::test::Remote", Code::socket);
  EXPECT_EQ(findings(Job()), "connection Job.open; socket Job.remote");
}

TEST(RegisterHandle, BadArgumentsAreRejected) {
  EXPECT_THROW(register_handle("", Code::socket), std::invalid_argument);
  EXPECT_THROW(register_handle("Thing*", Code::socket), std::invalid_argument);
  EXPECT_THROW(register_handle("Thing", Code::large_capture), std::invalid_argument);
}

// NOLINTBEGIN(modernize-avoid-c-arrays)
class Buffers {
 public:
  Buffers(const float* values, int count) : values_(values), count_(count) {}
  [[nodiscard]] std::size_t cells() const { return values_ != nullptr && count_ != 0 ? 6 : 0; }

 private:
  const float* values_;
  int count_;
  std::unique_ptr<Log[]> logs_ = std::make_unique<Log[]>(2);
  std::shared_ptr<double[]> cells_{new double[6]};
};
// NOLINTEND(modernize-avoid-c-arrays)

TEST(DeclareExtent, ByMemberByNumberAndByFunction) {
  const std::vector<float> values(100);
  const Buffers buffers(values.data(), 100);
  declare_extent<Buffers>("values_", "count_");
  declare_extent<Buffers>("logs_", 2);
  declare_extent<Buffers>("cells_", &Buffers::cells);

  const Report report = scan(buffers);
  EXPECT_EQ(summary(report), "file-handle Buffers.logs_[*].file x2");
  EXPECT_EQ(node_at(report, "Buffers.values_").bytes, 8U + kRegion + 400);
  EXPECT_EQ(node_at(report, "Buffers.cells_").detail, "6 elements");
  EXPECT_TRUE(findings(Buffers(values.data(), -1)).starts_with("dangling-pointer Buffers.values_;"));
}

TEST(DeclareExtent, AWrongNameListsTheMembers) {
  try {
    declare_extent<Buffers>("value", 1);
    FAIL() << "nothing was thrown";
  } catch (const std::invalid_argument& error) {
    EXPECT_STREQ(
        error.what(),
        "shipscan: shipscan::test::Buffers has no member \"value\" of its own; it has: values_, count_, logs_, cells_");
  }
  EXPECT_THROW(declare_extent<Buffers>("count_", 1), std::invalid_argument);
  EXPECT_THROW(declare_extent<Buffers>("values_", "logs_"), std::invalid_argument);
}

TEST(DeclareSingle, PointersToTheClassAreFollowed) {
  struct Config {
    std::string name = "abc";
  };
  const Config config;
  const std::vector<const Config*> configs{&config, &config};
  declare_single<Config>();
  EXPECT_EQ(findings(configs), "");
  EXPECT_EQ(payload(configs), 8U + 16 + kRegion + 8 + 3);
}

}  // namespace
}  // namespace shipscan::test
