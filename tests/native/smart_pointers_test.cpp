#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

struct Model {
  std::vector<float> weights = std::vector<float>(2000);
  Log log;
};

TEST(SharedPointers, AnObjectIsChargedToItsFirstOwnerAndItsOtherHoldersAreNamed) {
  const auto first = std::make_shared<Model>();
  const Report report = scan([first, second = first] { return first == second; });
  EXPECT_EQ(summary(report), "file-handle task.first.log.file");
  EXPECT_EQ(node_at(report, "task.first").also_held_by, std::vector<std::string>{"task.second"});
  EXPECT_EQ(node_at(report, "task.second").bytes, 4U);
}

TEST(SharedPointers, EveryKindOfControlBlockIsRead) {
  // NOLINTNEXTLINE(modernize-make-shared)
  EXPECT_EQ(findings(std::shared_ptr<Log>(new Log)), "file-handle object.file");
  EXPECT_EQ(findings(std::make_shared<const Log>()), "file-handle object.file");
  EXPECT_EQ(findings(std::shared_ptr<Log>(std::make_unique<Log>())), "file-handle object.file");
  EXPECT_EQ(findings(std::shared_ptr<Log>(new Log, [](const Log* log) { delete log; })), "file-handle object.file");
  EXPECT_EQ(findings(std::shared_ptr<Log>()), "");
}

TEST(SharedPointers, AnAliasShipsTheWholeOwner) {
  const auto model = std::make_shared<Model>();
  EXPECT_EQ(findings(std::shared_ptr<std::vector<float>>(model, &model->weights)), "file-handle object.log.file");
  EXPECT_EQ(findings(std::shared_ptr<float>(model, &model->weights[5])), "file-handle object.log.file");
  EXPECT_EQ(findings(std::shared_ptr<void>(model)), "file-handle object.log.file");
}

TEST(SharedPointers, AnAliasOfSomethingElseIsARawPointer) {
  std::vector<float> elsewhere(3);
  EXPECT_EQ(findings(std::shared_ptr<float>(std::make_shared<int>(), elsewhere.data())), "raw-pointer object");
}

TEST(SharedPointers, ADeletersCapturesAreWalked) {
  const std::shared_ptr<std::string> text(new std::string, [log = Log()](const std::string* doomed) {
    if (log.file != nullptr) delete doomed;
  });
  EXPECT_EQ(findings(text), "file-handle object.log.file");
}

TEST(SharedPointers, CyclesEnd) {
  struct Node : std::enable_shared_from_this<Node> {
    std::shared_ptr<Node> next;
    Log log{nullptr};
  };
  const auto first = std::make_shared<Node>();
  first->next = std::make_shared<Node>();
  first->next->next = first;
  first->next->log = Log();
  EXPECT_EQ(findings(first), "file-handle object.next.log.file");
  EXPECT_EQ(findings(*first), "file-handle Node.next.log.file");
  first->next.reset();
}

TEST(WeakPointers, ALiveTargetIsShippedAndAnExpiredOneIsNot) {
  auto log = std::make_shared<Log>();
  const std::weak_ptr<Log> weak = log;
  EXPECT_EQ(findings(weak), "file-handle object.file");
  log.reset();
  EXPECT_EQ(findings(weak), "");
}

// NOLINTBEGIN(modernize-avoid-c-arrays)
TEST(SmartPointers, ArraysAndBuffersHaveNoKnownExtent) {
  EXPECT_EQ(findings(std::make_unique<float[]>(10)), "raw-pointer object");
  EXPECT_EQ(findings(std::shared_ptr<float[]>(new float[10])), "raw-pointer object");
  EXPECT_EQ(findings(std::make_shared<float[]>(10)), "raw-pointer object");
  EXPECT_EQ(findings(std::shared_ptr<Log>(new Log[2], std::default_delete<Log[]>())), "raw-pointer object");
  const std::unique_ptr<float, void (*)(void*)> buffer(static_cast<float*>(std::calloc(10, sizeof(float))), std::free);
  EXPECT_EQ(findings(buffer), "raw-pointer object");
  EXPECT_EQ(findings(std::unique_ptr<float[]>()), "");
}
// NOLINTEND(modernize-avoid-c-arrays)

TEST(UniquePointers, TheTargetAndTheDeleterAreWalked) {
  struct Deleter {
    Log journal;
    void operator()(const Log* log) const { delete log; }
  };
  EXPECT_EQ(findings(std::unique_ptr<Log, Deleter>(new Log)),
            "file-handle object.file; file-handle object.journal.file");
  EXPECT_EQ(payload(std::make_unique<double>()), 1U + 8);
}

}  // namespace
}  // namespace shipscan::test
