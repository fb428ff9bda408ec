// What arrives in another process: standard types, classes and closures.
#include <gtest/gtest.h>

#include <any>
#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <filesystem>
#include <forward_list>
#include <fstream>
#include <functional>
#include <iomanip>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <set>
#include <system_error>
#include <thread>
#include <typeindex>
#include <unordered_map>
#include <unordered_set>
#include <valarray>
#include <variant>

#include "native/fixtures/plugins.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

template <typename Range>
std::string joined(const Range& range) {
  std::string all;
  for (const auto& value : range) all += text(value) + ",";
  return all;
}

// The task runs here second, since it may change what it holds.
template <typename Task>
void expect_same_elsewhere(Task&& task) {
  const std::string there = run_elsewhere(task);
  EXPECT_EQ(there, task());
}

TEST(PackValues, SequencesCanStillGrowAndShrink) {
  std::deque<std::string> queue(100, "a string that is too long to lie in place");
  for (int i = 0; i < 7; ++i) queue.pop_front();
  expect_same_elsewhere([queue, list = std::list<int>{1, 2, 3}, forward = std::forward_list<std::string>{"x", "y"},
                         bits = std::vector<bool>(67, true), numbers = std::valarray<double>{1, 2},
                         wide = std::u32string(9, U'x'), none = std::deque<int>()]() mutable {
    for (int i = 0; i < 300; ++i) queue.emplace_front("front");
    for (int i = 0; i < 300; ++i) none.push_back(i);
    list.reverse();
    forward.emplace_front("w");
    bits.push_back(false);
    wide += U"more than there is room for";
    return text(joined(queue), joined(list), list.size(), joined(forward), joined(bits), numbers.sum(), wide.size(),
                joined(none));
  });
}

TEST(PackValues, MapsFindTheirKeysAndTakeNewOnes) {
  std::unordered_map<std::string, int> vocabulary;
  std::unordered_multiset<int> numbers;
  std::map<int, std::string, std::function<bool(int, int)>> ordered(
      [modulus = 1009](int a, int b) { return a * 7 % modulus < b * 7 % modulus; });
  for (int i = 0; i < 500; ++i) {
    vocabulary.emplace("token" + std::to_string(i), i);
    numbers.insert(i * i % 97);
    ordered.emplace(i, std::to_string(i));
  }
  expect_same_elsewhere([vocabulary, numbers, ordered, empty = std::unordered_set<long>()]() mutable {
    std::size_t found = 0;
    for (int i = 0; i < 900; ++i) {
      found += vocabulary.count("token" + std::to_string(i)) + numbers.count(i) + ordered.count(i);
      if (i % 3 == 0) found += vocabulary.erase("token" + std::to_string(i)) + numbers.erase(i) + ordered.erase(i);
      vocabulary["new" + std::to_string(i)] = i;
      empty.insert(i);
    }
    return text(found, vocabulary.size(), joined(numbers), ordered.begin()->second, ordered.rbegin()->second,
                empty.size());
  });
}

double halve(double x) { return x / 2; }

enum class Phase : unsigned char { warm_up, train };

struct Experiment {
  Phase phase = Phase::train;
  unsigned shuffle : 1 = 1;
  unsigned verbosity : 3 = 5;
  std::mt19937 random{7};  // NOLINT(bugprone-random-generator-seed)
  std::atomic<int> steps{3};
  std::mutex guard;
  std::unique_lock<std::mutex> lock{guard, std::defer_lock};
  std::filesystem::path output = "runs/first/model.bin";
  std::tuple<int, std::set<std::string>, std::optional<std::string>> extras{1, {"baseline"}, "note"};
  std::variant<int, std::vector<int>> choice = std::vector{4, 5};
  double (*decay)(double) = &halve;
  int (Experiment::*method)() const = &Experiment::next_step;
  std::function<double(double)> loss = [targets = std::vector{1.0, 2.0}](double x) { return x - targets[1]; };
  std::any small = 7;
  std::any large = std::string("a value that std::any keeps on the heap");
  std::type_index type = typeid(Phase);
  std::error_code error = std::make_error_code(std::errc::timed_out);
  const char* name = "a literal";

  [[nodiscard]] int next_step() const { return steps + 1; }
};

TEST(PackValues, KnownTemplatesAndCodeAddressesArrive) {
  Experiment experiment;
  experiment.random.discard(10);
  expect_same_elsewhere([&e = experiment] {
    e.lock.lock();
    e.lock.unlock();
    return text(e.phase == Phase::train, e.shuffle, e.verbosity, e.random(), e.output.parent_path(),
                joined(std::get<1>(e.extras)), *std::get<2>(e.extras), joined(std::get<1>(e.choice)),
                e.loss(e.decay(9)), (e.*e.method)(), std::any_cast<int>(e.small), std::any_cast<std::string>(e.large),
                e.type == typeid(Phase), e.error == std::errc::timed_out, e.name, e.lock.mutex() == &e.guard);
  });
}

TEST(PackValues, StreamsKeepTheirPlaceAndClosedHandlesCanBeOpened) {
  struct Tools {
    std::stringstream notes{"one two three"};
    std::ofstream file;
    std::jthread helper{[] {}};
    std::locale locale;
  } tools;
  tools.helper.join();
  std::string word;
  tools.notes >> word;
  tools.notes << "ONE" << std::hex << std::setfill('*');
  expect_same_elsewhere([&tools] {
    std::string next;
    tools.notes >> next;
    tools.notes << std::setw(3) << 255;
    tools.file.open("/dev/null");
    tools.helper = std::jthread([] {});
    tools.helper.join();
    return text(next, tools.notes.str(), static_cast<bool>(tools.file << "text"), tools.locale.name());
  });
}

struct Named {
  virtual ~Named() = default;
  std::string name = "a name that is kept on the heap";
};
struct Operation : virtual Named {
  [[nodiscard]] virtual double apply(double x) const = 0;
};
struct Tunable : virtual Named {
  double factor = 3;
};
struct alignas(64) Scale : Tunable, Operation {
  [[nodiscard]] double apply(double x) const override { return x * factor; }
};

struct Interface {
  virtual ~Interface() = default;
  [[nodiscard]] virtual int value() const = 0;
};
struct SharesItsTablePointer : virtual Interface {
  [[nodiscard]] int value() const override { return values.back(); }
  std::vector<int> values{8, 9};
};

TEST(PackValues, ObjectsKeepTheirDynamicTypes) {
  const Scale lent;
  expect_same_elsewhere([owned = std::unique_ptr<Operation>(new Scale), shared = std::shared_ptr<Operation>(new Scale),
                         made = std::shared_ptr<Operation>(std::make_shared<Scale>()), held = Scale(),
                         other = std::unique_ptr<Interface>(new SharesItsTablePointer),
                         pointer = static_cast<const Operation*>(&lent)] {
    return text(owned->apply(1), shared->apply(2), made->apply(3), held.apply(4), pointer->apply(5), other->value(),
                owned->name, dynamic_cast<const Tunable*>(pointer)->factor,
                reinterpret_cast<std::uintptr_t>(dynamic_cast<Scale*>(made.get())) % 64);
  });
}

TEST(PackValues, TheRootMayBeABase) {
  const Scale scale;
  const auto receive = [](std::span<const std::byte> payload) { return text(unpack<Operation>(payload)->apply(2)); };
  EXPECT_EQ(receive_elsewhere(receive, packed<Operation>(scale)), "6");
}

TEST(PackValues, ALongChainNeedsNoStack) {
  struct Node {
    long value;
    std::unique_ptr<Node> next;
  };
  std::unique_ptr<Node> head;
  for (long i = 0; i < 100'000; ++i) head = std::make_unique<Node>(Node{i, std::move(head)});
  expect_same_elsewhere([&head] {
    long total = 0;
    for (const Node* node = head.get(); node != nullptr; node = node->next.get()) total += node->value;
    return text(total);
  });
  while (head) head = std::move(head->next);
}

TEST(PackValues, CodeInASharedLibraryIsFoundAgain) {
  expect_same_elsewhere([plugin = described::make_harmless_plugin(), length = &std::strlen] {
    return text(plugin->run(), length("four"));
  });
}

}  // namespace
}  // namespace shipscan::test
