#include <gtest/gtest.h>

#include <memory>
#include <utility>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

struct Node {
  std::unique_ptr<Node> next;  // Not last, so a walker cannot just loop.
  std::FILE* file = nullptr;
};

class List {
 public:
  List(std::size_t length, std::FILE* file) {
    for (std::size_t i = 0; i < length; ++i) head_ = std::make_unique<Node>(Node{std::move(head_), file});
  }
  List(const List&) = delete;
  List& operator=(const List&) = delete;
  ~List() {
    while (head_) head_ = std::move(head_->next);
  }

  Node& at(std::size_t index) {
    Node* node = head_.get();
    for (; index > 0; --index) node = node->next.get();
    return *node;
  }

 private:
  std::unique_ptr<Node> head_;
};

TEST(DeepStructures, ALongListFoldsOntoItself) {
#ifdef SHIPSCAN_SANITIZED
  constexpr std::size_t kLength = 200'000;
#else
  constexpr std::size_t kLength = 10'000'000;
#endif
  const List list(kLength, nullptr);
  const Report report = checked(shipscan::inspect(list, {.warn_bytes = UINT64_MAX}));  // Too long to ship each time.
  EXPECT_EQ(summary(report), "");
  EXPECT_EQ(report.total_bytes(), kHeader + 1 + (kLength * 9));
  const SizeNode& chain = node_at(report, "List.head_.next");
  EXPECT_EQ(chain.kind, SizeNode::Kind::folded);
  EXPECT_EQ(chain.count, kLength);
}

TEST(DeepStructures, OneBadLinkHasItsExactPathNearTheHead) {
  List list(100, nullptr);
  list.at(3).file = open_file();
  EXPECT_EQ(findings(list), "file-handle List.head_.next.next.next.file");
}

TEST(DeepStructures, OneBadLinkFarDownHasAShortenedPath) {
  List list(50'000, nullptr);
  list.at(40'000).file = open_file();
  EXPECT_EQ(findings(list), "file-handle List.head_.next.next.next.next.(...).next.next.next.next.next.file");
}

TEST(DeepStructures, BadLinksAllAlongAreOneFinding) {
  EXPECT_EQ(findings(List(20'000, open_file())), "file-handle List.head_.file x20000");
}

TEST(DeepStructures, ALongRawListIsOneFindingOnTheLink) {
  struct Link {
    Link* next = nullptr;
  };
  std::vector<Link> links(50'000);
  for (std::size_t i = 0; i < links.size(); ++i) links[i].next = &links[(i + 1) % links.size()];
  EXPECT_EQ(findings(links), "");
  EXPECT_EQ(findings(links[0]), "raw-pointer Link.next x49999");
}

TEST(DeepStructures, ABushyTreeHasASmallReport) {
  struct Tree {
    std::unique_ptr<Tree> left;
    std::unique_ptr<Tree> right;
    Log log;
  };
  Tree root;
  std::vector<Tree*> open{&root};
  for (std::size_t i = 0; i < 5000; ++i) {
    for (auto* child : {&open[i]->left, &open[i]->right}) open.push_back((*child = std::make_unique<Tree>()).get());
  }
  const Report report = scan(root);
  EXPECT_EQ(summary(report), "file-handle Tree.log.file x10001");
  EXPECT_LT(report.to_json().size(), 8000U);
}

}  // namespace
}  // namespace shipscan::test
