#include <gtest/gtest.h>
#include <sys/wait.h>

#include <filesystem>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

template <int Number>
struct Fresh {
  std::map<std::string, std::shared_ptr<Log>> logs{{"main", std::make_shared<Log>()}};
  int closed_fd = -1;
};

struct Unrelated;

// Meanwhile shipscan opens files of its own, which get the very number that the job has just closed.
TEST(Concurrency, ThreadsThatInspectAndDeclareAtOnceGetTheSameAnswers) {
  const int closed = dup(fileno(open_file()));
  close(closed);
  const auto inspect_often = [closed](auto object) {
    object.closed_fd = closed;
    for (int i = 0; i < 100; ++i) ASSERT_EQ(findings(object), "file-handle Fresh.logs['main'].file");
  };
  std::vector<std::jthread> threads;
  threads.emplace_back(inspect_often, Fresh<0>());
  threads.emplace_back(inspect_often, Fresh<0>());
  threads.emplace_back(inspect_often, Fresh<1>());
  threads.emplace_back([] {
    for (int i = 0; i < 20; ++i) register_handle<Unrelated>(Code::connection);
  });
}

TEST(Concurrency, AChildForkedDuringAnInspectionCanInspect) {
#ifdef SHIPSCAN_SANITIZED
  constexpr int kChildren = 0;  // The sanitizers' own allocators are not all safe to fork beside a thread.
#else
  constexpr int kChildren = 10;
#endif
  struct Pool {
    std::vector<int> fds = std::vector<int>(1000, 999);
  };
  const Pool pool;
  ASSERT_EQ(findings(pool), "");
  const std::jthread busy([&pool](const std::stop_token& stop) {
    while (!stop.stop_requested()) scan(pool);
  });
  for (int i = 0; i < kChildren; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      _exit(findings(pool).empty() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(Concurrency, NoDescriptorStaysOpen) {
  const auto count = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), std::filesystem::directory_iterator());
  };
  const Log log;
  const auto before = count();
  struct Nowhere;
  // Looking for the definition opens every module of the program.
  EXPECT_EQ(findings([log, nowhere = pointer_at<Nowhere>(8)] { return log.file && nowhere; }),
            "file-handle task.log.file; opaque-pointer task.nowhere");
  EXPECT_EQ(count(), before);
}

}  // namespace
}  // namespace shipscan::test
