// Generated values of nested types arrive equal. The receiver generates the same ones from the seed, and compares.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>

#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

template <typename T>
struct Owned {
  std::unique_ptr<T> value;
  bool operator==(const Owned& other) const {
    return value && other.value ? *value == *other.value : value == other.value;
  }
};

// Equal only if the two also share in the same way.
template <typename T>
struct Twice {
  std::shared_ptr<T> first;
  std::shared_ptr<T> second;
  bool operator==(const Twice& other) const {
    return (first == second) == (other.first == other.second) && *first == *other.first && *second == *other.second;
  }
};

// A pointer to one of its own elements, or past the last.
template <typename T>
struct Cursor {
  const T* at = nullptr;
  std::vector<T> values;
  bool operator==(const Cursor& other) const {
    return values == other.values && at - values.data() == other.at - other.values.data();
  }
};

struct alignas(32) Wide {
  std::uint16_t value;
  bool operator==(const Wide&) const = default;
};

struct Tree {
  std::string name;
  std::vector<Tree> children;
  bool operator==(const Tree&) const = default;
};

// NOLINTBEGIN(misc-no-recursion)
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  template <typename T>
  T make() {
    T value{};
    ++depth_;
    fill(value);
    --depth_;
    return value;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  // Sometimes enough to fill several of a deque's blocks and to make a hash table grow.
  std::size_t length() { return depth_ > 6 ? 0 : below(below(12) == 0 && depth_ < 4 ? 150 : 4); }

  template <typename T>
    requires std::is_arithmetic_v<T>
  void fill(T& number) {
    number = static_cast<T>(below(std::is_same_v<T, bool> ? 2 : 100));
  }
  template <typename Char>
  void fill(std::basic_string<Char>& text) {
    text.assign(below(40), static_cast<Char>('a' + below(26)));
    text.resize(below(text.size() + 1));
  }
  template <typename Container>
    requires requires(Container& c) { c.insert(c.end(), std::declval<typename Container::value_type>()); }
  void fill(Container& container) {
    for (std::size_t left = length(); left > 0; --left) {
      if constexpr (requires { typename Container::mapped_type; }) {
        auto key = make<typename Container::key_type>();
        container.emplace(std::move(key), make<typename Container::mapped_type>());
      } else {
        container.insert(container.end(), make<typename Container::value_type>());
      }
    }
    for (std::size_t left = below(3); left > 0 && !container.empty(); --left) container.erase(container.begin());
  }
  template <typename T>
  void fill(std::forward_list<T>& list) {
    for (std::size_t left = length(); left > 0; --left) list.push_front(make<T>());
  }
  template <typename T, std::size_t N>
  void fill(std::array<T, N>& array) {
    for (T& value : array) value = make<T>();
  }
  template <typename... Ts>
  void fill(std::tuple<Ts...>& tuple) {
    std::apply([this](Ts&... values) { ((values = make<Ts>()), ...); }, tuple);
  }
  template <typename T>
  void fill(std::optional<T>& optional) {
    if (below(3) != 0) optional = make<T>();
  }
  template <typename A, typename B>
  void fill(std::variant<A, B>& variant) {
    variant = below(2) == 0 ? std::variant<A, B>(make<A>()) : std::variant<A, B>(make<B>());
  }
  template <typename T>
  void fill(Owned<T>& owned) {
    if (below(3) != 0) owned.value = std::make_unique<T>(make<T>());
  }
  template <typename T>
  void fill(Twice<T>& twice) {
    twice.first = std::make_shared<T>(make<T>());
    twice.second = below(2) == 0 ? twice.first : std::shared_ptr<T>(new T(make<T>()));
  }
  template <typename T>
  void fill(Cursor<T>& cursor) {
    fill(cursor.values);
    cursor.at = cursor.values.data() + below(cursor.values.size() + 1);
  }
  void fill(Wide& wide) { fill(wide.value); }
  void fill(Tree& tree) {
    fill(tree.name);
    fill(tree.children);
  }

  std::mt19937 random_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

constexpr unsigned kSeeds = 40;

template <typename T>
std::vector<T> generated() {
  std::vector<T> values;
  values.reserve(kSeeds);
  for (unsigned seed = 0; seed < kSeeds; ++seed) values.push_back(Generator(seed).make<T>());
  return values;
}

template <typename T>
void expect_round_trip() {
  const auto task = [values = generated<T>()] {
    const std::vector<T> expected = generated<T>();
    return "equal up to seed " + std::to_string(std::ranges::mismatch(values, expected).in1 - values.begin());
  };
  EXPECT_EQ(run_elsewhere(task), "equal up to seed " + std::to_string(kSeeds));
  EXPECT_EQ(findings([&task] { return &task; }), "");  // Which also has a copy torn down by its plan.
}

TEST(RoundTrip, Sequences) {
  expect_round_trip<std::tuple<std::deque<std::list<std::string>>, std::forward_list<std::vector<bool>>,
                               std::deque<Wide>, std::list<Wide>, std::array<std::u16string, 2>, Tree>>();
}

TEST(RoundTrip, MapsAndSets) {
  expect_round_trip<
      std::tuple<std::map<std::string, std::unordered_multiset<int>>, std::multiset<std::vector<char>>,
                 std::unordered_map<std::string, std::optional<Wide>>, std::unordered_map<short, long double>>>();
}

TEST(RoundTrip, PointersAndChoices) {
  expect_round_trip<
      std::tuple<std::vector<Owned<std::variant<Wide, Twice<std::string>>>>, std::map<int, Cursor<std::string>>,
                 std::optional<Twice<Cursor<Wide>>>, std::list<Twice<Owned<char>>>>>();
}

}  // namespace
}  // namespace shipscan::test
