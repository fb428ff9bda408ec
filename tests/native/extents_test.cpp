// Extents, orders and settings that a type does not show.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <locale>
#include <memory>
#include <queue>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

struct Point {
  double x = 1;
  double y = 2;
};

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <typename T>
std::unique_ptr<T, Free> from_malloc(std::size_t count) {
  auto* memory = static_cast<T*>(std::malloc(count * sizeof(T)));
  std::uninitialized_default_construct_n(memory, count);
  return std::unique_ptr<T, Free>(memory);
}

TEST(Extents, ADeleterOverRoomForManyIsWarnedOf) {
  const auto delete_all = [](const auto* all) { delete[] all; };
  EXPECT_EQ(warnings(from_malloc<Point>(8)), "guessed-extent object");
  EXPECT_EQ(warnings(std::shared_ptr<Point>(new Point[8], delete_all)), "guessed-extent object");
  EXPECT_EQ(warnings(std::shared_ptr<std::string>(new std::string[3], delete_all)), "guessed-extent object");
}

TEST(Extents, ADeleterOverOneObjectIsNot) {
  Point local;
  const auto task = [by_free = from_malloc<Point>(1),
                     by_lambda = std::shared_ptr<Point>(new Point, [](const Point* one) { delete one; }),
                     name = std::shared_ptr<std::string>(new std::string("a"), [](const std::string* one) {
                       delete one;
                     })] { return text(by_free->y, by_lambda->y, *name); };
  EXPECT_EQ(warnings(task), "");
  EXPECT_EQ(run_elsewhere(task), "2 2 a");
  EXPECT_EQ(warnings(std::shared_ptr<Point>(&local, [](const Point*) {})), "");
}

TEST(Extents, TheAdviceOnSuchADeleterWorks) {
  struct Header {
    int size = 3;
  };
  struct Mesh {
    std::unique_ptr<Point, Free> points = from_malloc<Point>(8);
    std::unique_ptr<Header, Free> header = from_malloc<Header>(20);
  };
  const Mesh mesh;
  EXPECT_EQ(warnings(mesh), "guessed-extent Mesh.points; guessed-extent Mesh.header");
  declare_extent<Mesh>("points", 8);
  declare_single<Header>();
  EXPECT_EQ(findings(mesh), "");
  EXPECT_EQ(unpack<Mesh>(pack(mesh))->points.get()[7].y, 2);
}

TEST(Extents, ADeleterThatIsNamedForArraysOwnsOne) {
  struct ArrayDeleter {
    void operator()(const Point* all) const { delete[] all; }
  };
  struct SensorArray {
    int count = 0;
  };
  struct SensorArrayDeleter {
    void operator()(const SensorArray* one) const { delete one; }
  };
  declare_single<SensorArray>();
  EXPECT_EQ(findings(std::shared_ptr<Point>(new Point[2], ArrayDeleter())), "raw-pointer object");
  EXPECT_EQ(findings(std::unique_ptr<SensorArray, SensorArrayDeleter>(new SensorArray)), "");
}

struct Layer {
  virtual ~Layer() = default;
  int width = 3;
};

TEST(Extents, AnIteratorOverPolymorphicElementsIsAPosition) {
  std::vector<Layer> layers(4);
  layers.pop_back();
  EXPECT_EQ(run_elsewhere([&layers, stop = layers.end()] { return text(stop - layers.begin()); }), "3");
  EXPECT_EQ(findings([from = layers.begin(), stop = layers.end()] { return stop - from; }),
            "raw-pointer task.from; raw-pointer task.stop");
}

TEST(Extents, APolymorphicObjectAtTheStartOfAnArrayIsWarnedOf) {
  const auto many = std::make_unique<Layer[]>(3);  // NOLINT(modernize-avoid-c-arrays)
  const std::vector<Layer> layers(3);
  EXPECT_EQ(warnings(many.get()), "guessed-extent object");
  EXPECT_EQ(findings([&layers, first = layers.data()] { return layers.size() + first->width; }), "");
}

TEST(Extents, DataBehindAnObjectIsNotTheEndOfItsArray) {
  struct Header {
    long* data;
    std::array<long, 2> shape;
  };
  struct Block {
    Header header{};
    std::array<long, 8> elements{};
  } block;
  block.header.data = block.elements.data();
  EXPECT_EQ(findings(block.header), "raw-pointer Header.data");
  EXPECT_EQ(findings(block), "");
}

TEST(Extents, WhatWasReservedKeepsAPointerValid) {
  struct Stable {
    Stable() {
      filled.reserve(5000);
      empty.reserve(4);
      line.reserve(300);
    }
    std::vector<double> filled = std::vector<double>(8);
    std::vector<int> empty;
    std::string line = "x";
    double* first = nullptr;
    int* next = nullptr;
    char* letter = nullptr;
  };
  const auto stable = std::make_shared<Stable>();
  stable->first = stable->filled.data();
  stable->next = stable->empty.data();
  stable->letter = stable->line.data();
  const auto task = [stable] {
    stable->filled.resize(5000);
    stable->empty.resize(4, 7);
    stable->line.resize(300);
    return text(stable->first == stable->filled.data(), *stable->next, stable->letter == stable->line.data());
  };
  EXPECT_EQ(run_elsewhere(task), "1 7 1");

  stable->first = stable->filled.data() + 20;
  EXPECT_EQ(findings(task), "raw-pointer task.stable.first");
}

TEST(Extents, TextBesideAViewEndsWhereTheViewDoes) {
  const std::string line(40, 'x');
  const auto whole = [view = std::string_view(line), name = line.c_str()] {
    return text(view.size(), std::string(name).size());
  };
  EXPECT_EQ(findings(whole), "");
  EXPECT_EQ(run_elsewhere(whole), "40 40");
  const std::string_view part = std::string_view(line).substr(0, 9);
  const auto cut = [part, name = line.c_str()] { return text(part, name); };
  EXPECT_EQ(warnings(cut), "guessed-extent task.name");
  EXPECT_EQ(findings([part, cursor = line.c_str() + 2] { return text(part, *cursor); }), "");
}

TEST(Extents, AnObjectThatOwnsItselfIsRefusedByInspect) {
  struct Node {
    std::unique_ptr<Node> next;
    Node* previous = nullptr;
  };
  auto* first = new Node{std::make_unique<Node>()};
  first->next->previous = first;
  EXPECT_EQ(findings(*first), "");
  first->next->next.reset(first);
  EXPECT_EQ(findings([&ring = *first] { return &ring; }), "unsupported-type task.ring.next.next");
  const std::unique_ptr<Node> last_owner = std::move(first->next->next);
}

TEST(Orders, AQueueOfPointersIsWarnedOfUnlessItComparesTheirTargets) {
  using Shared = std::shared_ptr<int>;
  struct ByTarget {
    bool operator()(const Shared& a, const Shared& b) const { return *a < *b; }
  };
  const std::vector<Shared> both{std::make_shared<int>(1), std::make_shared<int>(2)};
  EXPECT_EQ(findings(std::priority_queue<Shared>(both.begin(), both.end())), "value-changed object");
  EXPECT_EQ(findings(std::priority_queue<Shared, std::vector<Shared>, ByTarget>(both.begin(), both.end())), "");
}

TEST(Streams, ARedirectedFileStreamIsOpen) {
  std::ofstream log;
  EXPECT_EQ(findings(log), "");
  static_cast<std::ostream&>(log).rdbuf(std::cout.rdbuf());
  EXPECT_EQ(findings(log), "file-handle object");
}

TEST(Streams, ALocaleOfItsOwnIsWarnedOf) {
  std::ostringstream out;
  EXPECT_EQ(findings(out), "");
  out.imbue(std::locale(out.getloc(), new std::numpunct<char>));
  EXPECT_EQ(warnings(out), "value-changed object");
}

}  // namespace
}  // namespace shipscan::test
