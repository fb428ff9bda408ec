#include <boost/align/aligned_allocator.hpp>
#include <boost/circular_buffer.hpp>
#include <boost/container/deque.hpp>
#include <boost/container/devector.hpp>
#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>
#include <boost/container/list.hpp>
#include <boost/container/map.hpp>
#include <boost/container/set.hpp>
#include <boost/container/slist.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/container/stable_vector.hpp>
#include <boost/container/static_vector.hpp>
#include <boost/container/string.hpp>
#include <boost/container/vector.hpp>
#include <boost/pool/pool_alloc.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <boost/unordered/unordered_map.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <memory_resource>

#include "arrivals/containers.hpp"

namespace shipscan::test {
namespace {

namespace bc = boost::container;

TEST(Boost, SequencesArrive) {
  container_arrives<bc::vector<Sample>>();
  container_arrives<bc::small_vector<std::string, 3>>();
  container_arrives<bc::static_vector<std::string, 8>, 4>();
  container_arrives<bc::deque<std::string>>();
  container_arrives<bc::list<Sample>>();
  container_arrives<bc::slist<int>>();
  container_arrives<bc::stable_vector<std::string>>();
  container_arrives<bc::devector<int>>();
}

TEST(Boost, StringsArriveShortAndLong) {
  arrives([] { return std::pair(bc::string("short"), bc::string(100, 'x')); },
          [](auto& both) { return text(both.first.append(50, 'y').c_str(), both.second.c_str()); });
}

TEST(Boost, ARingKeepsItsCapacityAndOrder) {
  const auto ring = [] {
    boost::circular_buffer<std::string> made(5);
    for (int number = 0; number < 8; ++number) made.push_back(numbered<std::string>(number));
    made.pop_front();
    return made;
  };
  arrives(ring, [](auto& recent) {
    recent.push_back("a");
    recent.push_back("b");
    return text(recent.size(), recent.front(), recent.back());
  });
}

TEST(Boost, MapsAndSetsArrive) {
  container_arrives<bc::flat_map<int, std::string>>();
  container_arrives<bc::flat_multiset<std::string>>();
  container_arrives<bc::multimap<std::string, Sample>>();
  container_arrives<bc::set<int>>();
  container_arrives<boost::unordered_map<std::string, int>>();
  container_arrives<boost::unordered_flat_map<std::string, Sample>>();
  container_arrives<boost::unordered_flat_set<int>>();
  container_arrives<boost::unordered_node_map<int, std::string>>();
}

template <typename T>
using Aligned = boost::alignment::aligned_allocator<T, 256>;

// It counts on getting back what it gave, with its size, as a pool for each type would.
template <typename T>
struct Tagged {
  using value_type = T;
  Tagged() = default;
  template <typename Other>
  explicit(false) Tagged(const Tagged<Other>& /*other*/) {}
  bool operator==(const Tagged&) const = default;

  static constexpr std::size_t kSize = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
  T* allocate(std::size_t count) {
    auto* block = static_cast<std::size_t*>(::operator new(16 + (count * kSize)));
    block[0] = count * kSize;
    block[1] = typeid(T).hash_code();
    return reinterpret_cast<T*>(block + 2);
  }
  void deallocate(T* elements, std::size_t count) {
    std::size_t* block = reinterpret_cast<std::size_t*>(elements) - 2;
    if (block[0] != count * kSize || block[1] != typeid(T).hash_code()) std::abort();
    ::operator delete(block);
  }
};

TEST(Allocators, OneWithoutStateIsCalledOnTheReceiver) {
  arrives([] { return std::vector<float, Aligned<float>>(100, 2); },
          [](auto& lanes) { return text(lanes[99], reinterpret_cast<std::uintptr_t>(lanes.data()) % 256); });
  using Pair = std::pair<const std::string, Sample>;
  container_arrives<std::vector<Sample, Tagged<Sample>>>();
  container_arrives<std::deque<std::string, Tagged<std::string>>>();
  container_arrives<std::list<int, boost::fast_pool_allocator<int>>>();
  container_arrives<std::map<std::string, Sample, std::less<>, Tagged<Pair>>>();
  container_arrives<std::list<Sample, Tagged<Sample>>>();
  container_arrives<std::unordered_map<std::string, Sample, std::hash<std::string>, std::equal_to<>, Tagged<Pair>>>();
  container_arrives<std::unordered_set<int, std::hash<int>, std::equal_to<>, Tagged<int>>>();
  arrives([] { return std::basic_string<char, std::char_traits<char>, Tagged<char>>(100, 'x'); },
          [](auto& line) { return text(line.append(200, 'y')); });
}

// Nothing here can hash or compare these keys, and the file must still compile.
struct Id {
  int number;
};
struct Declared {
  boost::unordered_map<Id, int> by_id;
  bc::map<std::pair<Id, int>, int> by_pair;
};

TEST(Allocators, StateIsRefused) {
  std::pmr::monotonic_buffer_resource arena;
  is_refused(std::pmr::vector<int>({1, 2}, &arena));
  const auto by_remainder = [divisor = 7](int a, int b) { return a % divisor < b % divisor; };
  is_refused(bc::set<int, decltype(by_remainder)>({1, 2, 3}, by_remainder));
}

}  // namespace
}  // namespace shipscan::test
