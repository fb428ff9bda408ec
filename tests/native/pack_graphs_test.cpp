// What arrives in another process: sharing, cycles, and pointers into other shipped data.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

const std::string kLong = "a string that is too long to lie in place";

TEST(PackGraphs, SharedOwnersAreCountedAfresh) {
  struct Pair {
    std::string first = kLong;
    int second = 2;
  };
  const auto owner = std::make_shared<Pair>();
  const auto stays_behind = owner;  // NOLINT(performance-unnecessary-copy-initialization)
  const auto only_weak = std::make_shared<int>(5);
  const std::weak_ptr<int> expired = std::make_shared<int>(6);
  const auto task = [alias = std::shared_ptr<int>(owner, &owner->second), owner, weak = std::weak_ptr(owner),
                     lone = std::weak_ptr(only_weak), expired, erased = std::shared_ptr<void>(owner)] {
    const long owners = owner.use_count();
    return text(owners, alias.get() == &owner->second, weak.lock() == owner, *lone.lock(), expired.expired(),
                erased.get() == owner.get());
  };
  EXPECT_EQ(run_elsewhere(task), "3 1 1 5 1 1");
}

TEST(PackGraphs, DeletersRunOnTheReceiver) {
  std::string journal;
  const auto note = [&journal](const std::string* doomed) {
    journal += "deleted " + *doomed;
    delete doomed;
  };
  auto task = [&journal, shared = std::shared_ptr<std::string>(new std::string("a"), note),
               unique = std::unique_ptr<std::string, decltype(note)>(new std::string("b"), note)]() mutable {
    shared.reset();
    unique.reset();
    return journal;
  };
  EXPECT_EQ(run_elsewhere(task), "deleted adeleted b");
}

struct Graph;
struct Node : std::enable_shared_from_this<Node> {
  ~Node() { name.clear(); }
  std::string name = kLong;
  Graph* owner = nullptr;
  std::shared_ptr<Node> next;
  std::weak_ptr<Node> previous;

  auto task() {
    return [this] { return text(shared_from_this().get() == this, name); };
  }
};
struct Graph {
  std::vector<std::shared_ptr<Node>> nodes;
};

TEST(PackGraphs, ARingKeepsItsShape) {
  Graph graph;
  for (int i = 0; i < 5; ++i) graph.nodes.push_back(std::make_shared<Node>());
  for (std::size_t i = 0; i < 5; ++i) {
    graph.nodes[i]->owner = &graph;
    graph.nodes[i]->next = graph.nodes[(i + 1) % 5];
    graph.nodes[i]->previous = graph.nodes[(i + 4) % 5];
  }
  const auto task = [&graph] {
    const Node& last = *graph.nodes[4];
    const std::string seen =
        text(last.next == graph.nodes[0], last.previous.lock() == graph.nodes[3], last.owner == &graph);
    graph.nodes[0]->next.reset();
    return seen;
  };
  EXPECT_EQ(run_elsewhere(task), "1 1 1");
  graph.nodes[0]->next.reset();
}

TEST(PackGraphs, ACapturedThisCanStillBeShared) {
  for (const auto& node :
       {std::make_shared<Node>(), std::shared_ptr<Node>(new Node)}) {  // NOLINT(modernize-make-shared)
    EXPECT_EQ(run_elsewhere(node->task()), "1 " + kLong);
  }
}

TEST(PackGraphs, TheRootMayLieInsideWhatItCaptures) {
  struct Trainer {
    std::string name = kLong;
    std::function<std::string()> step;
  } trainer;
  trainer.step = [&trainer] { return trainer.name; };
  EXPECT_EQ(run_elsewhere(trainer.step), kLong);
}

TEST(PackGraphs, PointersLeadIntoTheCopiesInAnyOrder) {
  struct Data {
    std::vector<int> vector{1, 2, 3};
    std::deque<int> deque = std::deque<int>(300, 4);
    std::map<int, std::string> map{{1, "short"}, {2, kLong}};
    std::list<int> list{5, 6};
    std::string shrunk = kLong;
    std::vector<int> spare;
    int* array_end = nullptr;
    std::array<int, 2> array{};
  } data;
  data.shrunk.resize(3);
  data.spare.reserve(4);
  data.array_end = data.array.data() + 2;
  const auto task = [end = data.vector.data() + 3, &element = data.deque[200], &entry = data.map[2],
                     in_place = data.map[1].c_str(), at = data.map.find(2), last = data.list.end(),
                     view = std::string_view(data.map[2]).substr(2, 6),
                     nothing = std::string_view(data.shrunk).substr(1, 0), spare = data.spare.data(), &data] {
    return text(end == data.vector.data() + 3, &element == &data.deque[200], &entry == &data.map[2],
                in_place == data.map[1].c_str(), at == data.map.find(2), last == data.list.end(),
                view.data() == data.map[2].data() + 2, nothing.data() == data.shrunk.data() + 1,
                spare == data.spare.data(), data.array_end == data.array.data() + 2);
  };
  EXPECT_EQ(run_elsewhere(task), "1 1 1 1 1 1 1 1 1 1");
}

TEST(PackGraphs, ViewsOfOneBufferStillOverlap) {
  std::vector<double> signal{0, 1, 2, 3, 4, 5, 6, 7};
  std::vector<std::string> words(6, kLong);
  const std::span all(signal);
  const auto task = [late = all.subspan(3, 4), early = all.subspan(1, 3), &one = signal[4], next = all.subspan(7, 1),
                     second = std::span(words).subspan(2, 3), first = std::span(words).subspan(1, 2)] {
    early[2] = 30;
    one = 40;
    first[1] = "changed";
    return text(late[0], late[1], next.data() - early.data(), second[0], second[2]);
  };
  EXPECT_EQ(run_elsewhere(task), "30 40 6 changed " + kLong);
}

TEST(PackGraphs, ContainersKeyedByAddressAreSortedAndHashedAgain) {
  struct Index {
    std::vector<std::unique_ptr<std::string>> items;
    std::map<const std::string*, int> rising;
    std::set<const std::string*, std::greater<>> falling;
    std::unordered_map<const std::string*, int> hashed;
    std::unordered_set<std::shared_ptr<int>> shared;
    std::set<std::weak_ptr<int>, std::owner_less<>> owners;
  } index;
  for (int i = 0; i < 200; ++i) index.items.push_back(std::make_unique<std::string>());
  std::ranges::reverse(index.items);
  for (int i = 0; i < 200; ++i) {
    const std::string* item = index.items[static_cast<std::size_t>(i)].get();
    index.rising[item] = index.hashed[item] = i;
    index.falling.insert(item);
    index.owners.insert(*index.shared.insert(std::make_shared<int>(i)).first);
  }
  const auto task = [&index] {
    int found = 0;
    for (int i = 0; const auto& item : index.items) {
      found +=
          index.rising.at(item.get()) == i && index.hashed.at(item.get()) == i && index.falling.contains(item.get());
      ++i;
    }
    for (const auto& owner : index.owners) found += index.shared.contains(owner.lock()) && index.owners.contains(owner);
    return text(found);
  };
  EXPECT_EQ(run_elsewhere(task), "400");
}

// NOLINTBEGIN(modernize-avoid-c-arrays)
struct Shape {
  virtual ~Shape() = default;
  std::string name = kLong;
  Shape* next = nullptr;
};

class Legacy {
 public:
  Legacy() { first_->next = new Shape; }
  Legacy(const Legacy&) = delete;
  Legacy& operator=(const Legacy&) = delete;
  ~Legacy() {
    delete[] words_;
    delete[] values_.data();
    delete first_->next;
    delete first_;
  }
  std::string operator()() const {
    return text(words_[1], values_[2], first_->next->name, smart_[1], buffer_.get()[3]);
  }

 private:
  std::string* words_ = new std::string[2]{"a", kLong};
  std::span<float> values_{new float[3]{1, 2, 3}, 3};
  Shape* first_ = new Shape;
  std::unique_ptr<std::string[]> smart_ = std::make_unique<std::string[]>(2);
  std::unique_ptr<int, void (*)(void*)> buffer_{static_cast<int*>(std::calloc(4, sizeof(int))), std::free};
};
// NOLINTEND(modernize-avoid-c-arrays)

void declare_legacy() {
  declare_extent<Legacy>("words_", 2);
  declare_extent<Legacy>("smart_", 2);
  declare_extent<Legacy>("buffer_", 4);
}

TEST(PackGraphs, WhatADestructorFreesIsFreedOnce) {
  declare_legacy();
  const Legacy legacy;
  EXPECT_EQ(run_elsewhere(legacy), legacy());
}

TEST(PackGraphs, AnArrayOfOneIsStillAnArray) {
  struct Layers {
    Layers() = default;
    Layers(const Layers&) = delete;
    Layers& operator=(const Layers&) = delete;
    ~Layers() { delete[] names; }
    std::string* names = new std::string[1]{kLong};
    int count = 1;
  };
  declare_extent<Layers>("names", "count");
  EXPECT_EQ(unpack<Layers>(packed(Layers()))->names[0], kLong);
}

TEST(PackGraphs, AnOwnerThatIsReachedThroughItsChildOrADeleterStillFreesAlone) {
  struct Parent;
  struct Child {
    Parent* parent;
  };
  struct Parent {
    Parent() = default;
    Parent(const Parent&) = delete;
    Parent& operator=(const Parent&) = delete;
    ~Parent() { delete child; }
    Child* child = new Child{this};
  };
  struct Cleanup {
    void operator()(const std::vector<Shape*>* shapes) const {
      for (const Shape* shape : *shapes) delete shape;
      delete shapes;
    }
  };
  const auto parent = std::make_shared<Parent>();
  const auto task = [&child = *parent->child, &parent,
                     shapes = std::unique_ptr<std::vector<Shape*>, Cleanup>(new std::vector<Shape*>{new Shape})] {
    return text(child.parent == parent.get(), shapes->front()->name);
  };
  EXPECT_EQ(run_elsewhere(task), "1 " + kLong);
}

TEST(PackGraphs, MembersAreReleasedInReverse) {
  static std::string last_words;
  struct User {
    const std::shared_ptr<std::string>& log;
    ~User() { last_words = log ? *log : "too late"; }
  };
  struct Session {
    std::shared_ptr<std::string> log = std::make_shared<std::string>("in time");
    std::vector<std::shared_ptr<User>> users{std::shared_ptr<User>(new User{log})};  // NOLINT(*-make-shared)
  } session;
  EXPECT_EQ(findings([&session] { return session.log; }), "");
  EXPECT_EQ(last_words, "in time");
}

TEST(PackGraphs, BuffersKeepTheirAlignment) {
  alignas(64) std::array<float, 20> first{};
  alignas(64) std::array<float, 40> second{};
  const auto task = [&first, view = std::span(second).subspan(16), end = second.data() + 40] {
    const auto offset = [](const float* data) { return reinterpret_cast<std::uintptr_t>(data) % 64; };
    return text(offset(first.data()), offset(view.data()), end - view.data());
  };
  EXPECT_EQ(run_elsewhere(task), "0 0 24");
}

TEST(PackGraphs, OnlyTheRootAndSharedObjectsHaveTheirDestructorsRun) {
  static std::string destroyed;
  struct Witness {
    explicit Witness(char given) : letter(given) {}
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;
    ~Witness() { destroyed += letter; }
    char letter;
    std::vector<std::string> words{kLong};
    std::shared_ptr<Witness> shared;
    const Witness* self = this;
  };
  struct Root {
    Witness own{'o'};
    Witness& lent;
  };
  Witness lent('l');
  lent.shared = std::make_shared<Witness>('s');
  const std::vector<std::byte> bytes = packed(Root{.lent = lent});
  destroyed.clear();
  unpack<Root>(bytes)->lent.words.push_back(kLong);
  EXPECT_EQ(destroyed, "os");
}

}  // namespace
}  // namespace shipscan::test
