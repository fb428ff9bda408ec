#include <gtest/gtest.h>

#include <any>
#include <array>
#include <cstring>
#include <deque>
#include <filesystem>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

struct Shape {
  virtual ~Shape() = default;
  std::string name;
};

// Bytes that stand in for a T, which is never constructed or destroyed.
template <typename T>
class Forged {
 public:
  [[nodiscard]] const T& get() const { return *reinterpret_cast<const T*>(words_.data()); }
  std::uintptr_t& word(std::size_t index) { return words_.at(index); }
  [[nodiscard]] std::span<std::uintptr_t> words() { return words_; }

 private:
  std::array<std::uintptr_t, sizeof(T) / sizeof(std::uintptr_t)> words_{};
};

template <typename T>
std::uintptr_t address_of(const T* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

TEST(WildMemory, UnmappedAndProtectedTargetsAreDangling) {
  for (const std::uintptr_t address : {std::uintptr_t{8}, address_of(unreadable<char>()), UINTPTR_MAX - 7}) {
    const auto task = [number = pointer_at<double>(address), log = pointer_at<Log>(address),
                       shape = pointer_at<Shape>(address),
                       call = pointer_at<void()>(address)] { return number && log && shape && call; };
    EXPECT_EQ(findings(task),
              "dangling-pointer task.number; dangling-pointer task.log; dangling-pointer task.shape; "
              "dangling-pointer task.call");
  }
}

TEST(WildMemory, MisalignedTargetsAreDangling) {
  const std::vector<long> memory(16);
  const std::uintptr_t odd = address_of(memory.data()) + 3;
  Forged<std::unique_ptr<Log>> owner;
  owner.word(0) = odd;
  EXPECT_EQ(findings(pointer_at<Log>(odd)), "dangling-pointer object");
  EXPECT_EQ(findings(pointer_at<Shape>(odd)), "dangling-pointer object");
  EXPECT_EQ(findings(owner.get()), "dangling-pointer object");
}

TEST(WildMemory, AnObjectThatRunsOffItsPageIsNotRead) {
  Forged<std::unique_ptr<std::string>> owner;
  owner.word(0) = address_of(unreadable<char>()) - 8;
  EXPECT_EQ(findings(owner.get()), "dangling-pointer object");
  EXPECT_EQ(findings(std::span(unreadable<char>() - 10, 20)), "dangling-pointer object");
}

TEST(WildMemory, ReadableMemoryWithNoVirtualTableIsNoObject) {
  const std::vector<long> zeros(16);
  EXPECT_EQ(findings(reinterpret_cast<const Shape*>(zeros.data())), "dangling-pointer object");
}

TEST(WildMemory, AListWhoseLinksLoopEnds) {
  std::array<std::uintptr_t, 3> node{};
  node[0] = address_of(node.data());
  Forged<std::list<long>> list;
  list.word(0) = address_of(node.data());
  EXPECT_EQ(findings(list.get()), "dangling-pointer object");
}

TEST(WildMemory, TextWithAWildLengthIsDangling) {
  Forged<std::filesystem::path> path;
  path.word(0) = address_of(unreadable<char>()) - 8;
  path.word(1) = 100;
  EXPECT_EQ(findings(path.get()), "dangling-pointer object");
  EXPECT_EQ(findings(std::span(static_cast<const char*>("abc"), std::size_t{1} << 46U)), "dangling-pointer object");
}

TEST(WildMemory, AWildManagerIsNeverCalled) {
  Forged<std::function<void()>> function;
  function.word(2) = reinterpret_cast<std::uintptr_t>(&std::abort);
  EXPECT_FALSE(scan(function.get()).ok());
}

// A `Log` is reported if the walk gets to it.
template <typename Owner>
void expect_nothing_followed_after(std::size_t wild_word) {
  struct Dead {
    std::array<std::optional<Owner>, 1> nested;
    const Log& log;
  };
  const Log log;
  std::array<Dead, 2> live{{{{Owner()}, log}, {{Owner()}, log}}};
  Forged<decltype(live)> dead;
  std::memcpy(dead.words().data(), static_cast<const void*>(&live), sizeof live);
  dead.word(wild_word) = address_of(unreadable<char>());
  const auto task = [&dead = dead.get(), file = open_file()] { return !dead.empty() && file; };
  EXPECT_EQ(findings(task), "dangling-pointer task.dead[0].nested[0]; file-handle task.file") << typeid(Owner).name();
}

TEST(WildMemory, NothingIsFollowedFromAnObjectWithADeadOwner) {
  expect_nothing_followed_after<std::vector<long>>(0);
  expect_nothing_followed_after<std::string>(1);
  expect_nothing_followed_after<std::forward_list<long>>(0);
  expect_nothing_followed_after<std::unique_ptr<long>>(0);
  expect_nothing_followed_after<std::unique_ptr<long[]>>(0);  // NOLINT(*-avoid-c-arrays)
  expect_nothing_followed_after<std::shared_ptr<long>>(1);
  expect_nothing_followed_after<std::function<void()>>(2);
  expect_nothing_followed_after<std::any>(0);
}

struct Entry {
  std::unique_ptr<long> number;
  Log log;
};

template <typename Entries>
void expect_only_its_elements_skipped() {
  struct Holder {
    Entries entries = Entries(100);
    Log log;
  } holder;
  holder.entries.front().number.reset(unreadable<long>());
  EXPECT_EQ(findings(holder), "dangling-pointer Holder.entries[0].number; file-handle Holder.log.file");
  std::ignore = holder.entries.front().number.release();
}

TEST(WildMemory, ADeadElementEndsItsContainerButNotTheHolder) {
  expect_only_its_elements_skipped<std::vector<Entry>>();
  expect_only_its_elements_skipped<std::deque<Entry>>();
  expect_only_its_elements_skipped<std::list<Entry>>();
}

TEST(WildMemory, ADeadLinkOfADeepChainEndsOnlyItself) {
  struct Link {
    Entry entry;
    std::unique_ptr<Link> owned;
  };
  struct Chain {
    std::unique_ptr<Link> head = std::make_unique<Link>();
    Log log;
  } chain;
  Link* last = chain.head.get();
  for (int i = 0; i < 600; ++i) {
    last->entry.log.file = nullptr;
    last = (last->owned = std::make_unique<Link>()).get();
  }
  last->entry.number.reset(unreadable<long>());
  const Report report = scan(chain);
  std::ignore = last->entry.number.release();
  EXPECT_TRUE(summary(report).starts_with("dangling-pointer Chain.head")) << summary(report);
  EXPECT_TRUE(summary(report).ends_with(".number; file-handle Chain.log.file")) << summary(report);
}

TEST(WildMemory, AStaleViewOrReferenceLeavesItsHolderAlive) {
  const auto task = [view = std::span(unreadable<long>(), 1), &number = *unreadable<long>(), file = open_file()] {
    return view[0] == number && file;
  };
  EXPECT_EQ(findings(task), "dangling-pointer task.view; dangling-pointer task.number; file-handle task.file");
}

TEST(WildMemory, RandomWordsInPlaceOfAnObjectEndInAReport) {
  struct Victim {
    std::vector<Victim> children;
    std::string text;
    std::deque<std::string> queue;
    std::list<Log> list;
    std::map<std::string, Victim*> tree;
    std::unordered_map<int, std::string> table;
    std::shared_ptr<Shape> shape;
    std::shared_ptr<Victim> shared;
    std::unique_ptr<Victim> next;
    std::function<void()> function;
    std::any any;
    std::span<const std::string> view;
    std::vector<bool> bits;
  };
  std::mt19937_64 random(11);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Forged<Victim>> heap(8);
  const auto real = std::make_shared<Shape>();
  std::array<std::uintptr_t, 2> real_words{};
  std::memcpy(real_words.data(), static_cast<const void*>(&real), sizeof real);
  for (int round = 0; round < 300; ++round) {
    for (Forged<Victim>& object : heap) {
      for (std::uintptr_t& word : object.words()) {
        const std::uintptr_t inside = address_of(heap.data()) + (random() % (7 * sizeof(Victim)) / 8 * 8);
        const std::array<std::uintptr_t, 8> choices{0,      0,      random() % 64, random(),
                                                    inside, inside, inside,        real_words.at(random() % 2)};
        word = choices.at(random() % choices.size());
      }
    }
    ASSERT_FALSE(checked(shipscan::inspect(heap[0].get())).ok()) << "round " << round;
    // That walk ends at the first member that is dead, so the others need walks of their own.
    const auto& [children, text, queue, list, tree, table, shape, shared, next, function, any, view, bits] =
        heap[0].get();
    const auto inspect_each = [](const auto&... members) { (checked(shipscan::inspect(members)), ...); };
    inspect_each(children, text, queue, list, tree, table, shape, shared, next, function, any, view, bits);
  }
}

}  // namespace
}  // namespace shipscan::test
