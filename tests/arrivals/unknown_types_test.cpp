// shipscan has no rule for any of these.
#include <netinet/in.h>
#include <regex.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cereal/external/rapidjson/document.h>
#include <boost/any.hpp>
#include <boost/dynamic_bitset.hpp>
#include <boost/function.hpp>
#include <boost/heap/d_ary_heap.hpp>
#include <boost/interprocess/offset_ptr.hpp>
#include <boost/intrusive/set.hpp>
#include <boost/lockfree/stack.hpp>
#include <boost/multi_array.hpp>
#include <boost/multi_index/identity.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index_container.hpp>
#include <boost/multiprecision/cpp_int.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/splitmix64.hpp>
#include <boost/rational.hpp>
#include <boost/shared_array.hpp>
#include <boost/static_string.hpp>
#include <boost/system/error_code.hpp>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <boost/variant.hpp>
#include <boost/variant2/variant.hpp>
#include <chrono>
#include <cstring>
#include <random>

#include "arrivals/trips.hpp"

namespace shipscan::test {
namespace {

TEST(UnknownTypes, RandomStateHashesAndTimesArrive) {
  const auto draw = [](auto& engine) { return text(engine()); };
  arrives([] { return std::mt19937_64(5); }, draw);  // NOLINT(bugprone-random-generator-seed)
  arrives([] { return boost::random::mt19937_64(5); }, draw);
  arrives([] { return boost::random::splitmix64(5); }, draw);
  const auto many_engines = [] {
    std::vector<boost::random::splitmix64> engines(200'000);
    for (std::size_t i = 1; i < engines.size(); ++i) engines[i].seed(engines[i - 1]());
    return engines;
  };
  arrives(many_engines, [](auto& engines) { return text(engines.back()()); });
  arrives([] { return boost::uuids::name_generator_sha1(boost::uuids::ns::url())("shard"); },
          [](auto& id) { return to_string(id); });
  const auto status = [] {
    struct stat root{};
    stat("/", &root);
    return root;
  };
  arrives(status, [](auto& root) { return text(root.st_ino, root.st_mtim.tv_sec, root.st_mtim.tv_nsec); });
  arrives([] { return boost::rational<long>(1'700'000'000'123, 7); }, [](auto& ratio) { return text(ratio); });
}

TEST(UnknownTypes, WhatIsMadeOfStandardPartsArrives) {
  arrives([] { return boost::dynamic_bitset<>(200, 5); }, [](auto& bits) { return text(bits.flip().count()); });
  arrives([] { return std::make_shared<boost::any>(kLong); },
          [](auto& any) { return boost::any_cast<std::string>(*any); });
  const auto heap = [] {
    boost::heap::d_ary_heap<int, boost::heap::arity<4>> made;
    for (const int number : {3, 9, 4}) made.push(number);
    return made;
  };
  arrives(heap, [](auto& largest) { return text(largest.top()); });
}

// What they are built in held addresses before, as a stack frame does.
template <typename T, typename... Arguments>
std::unique_ptr<T> over_stale_bytes(Arguments... arguments) {
  void* memory = ::operator new(sizeof(T));
  for (std::size_t offset = 0; offset + sizeof(void*) <= sizeof(T); offset += sizeof(void*)) {
    static_cast<const void* volatile*>(memory)[offset / sizeof(void*)] = kLong.data();
  }
  return std::unique_ptr<T>(::new (memory) T(arguments...));
}

TEST(UnknownTypes, StaleBytesBesideAValueAreNoAddress) {
  using Wide = std::array<long, 4>;
  arrives([] { return over_stale_bytes<boost::variant<int, Wide>>(3); },
          [](auto& one) { return text(boost::get<int>(*one)); });
  arrives([] { return over_stale_bytes<boost::variant2::variant<int, long, Wide>>(3); },
          [](auto& one) { return text(get<0>(*one)); });
  arrives([] { return over_stale_bytes<boost::static_string<64>>("adam"); }, [](auto& name) { return text(*name); });
  const auto peer = [] {
    auto made = std::make_unique<sockaddr_in>();
    const char* stale = kLong.data();
    std::memcpy(static_cast<void*>(made->sin_zero), static_cast<const void*>(&stale), sizeof stale);
    made->sin_port = 80;
    return made;
  };
  arrives(peer, [](auto& address) { return text(address->sin_port); });
}

TEST(UnknownTypes, AddressesInIntegersAndTaggedWordsAreFound) {
  boost::lockfree::stack<int> stack(4);
  stack.push(1);
  is_refused(stack);

  using Index = boost::multi_index_container<
      int, boost::multi_index::indexed_by<boost::multi_index::ordered_unique<boost::multi_index::identity<int>>>>;
  is_refused(Index{1, 2, 3});

  struct Node : boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>> {
    bool operator<(const Node& other) const { return this < &other; }
  };
  Node node;
  boost::intrusive::set<Node> nodes;
  nodes.insert(node);
  is_refused(nodes);

  const auto far = std::make_unique<int>(1);
  is_refused(boost::interprocess::offset_ptr<int>(far.get()));
}

TEST(UnknownTypes, AddressesInUnionsAndBytesAreFound) {
  is_refused(boost::multiprecision::cpp_int(boost::multiprecision::cpp_int(1) << 500U));
  is_refused(boost::variant<int, std::string>(kLong));
  is_refused(boost::variant2::variant<int, std::string>(kLong));
  is_refused(boost::function<std::size_t()>([line = kLong] { return line.size(); }));
  is_refused(boost::system::error_code(2, boost::system::system_category()));
  CEREAL_RAPIDJSON_NAMESPACE::Document document;
  document.Parse(R"({"optimizer": "adam, with a name that is too long to lie in place"})");
  is_refused(document);
}

TEST(UnknownTypes, BuffersOfUnknownExtentAreRefused) {
  is_refused(boost::multi_array<float, 2>(boost::extents[3][4]));
  is_refused(boost::shared_array<int>(new int[4]()));
  z_stream stream{};
  ASSERT_EQ(deflateInit(&stream, 1), Z_OK);
  is_refused(stream);
  deflateEnd(&stream);
  regex_t pattern{};
  ASSERT_EQ(regcomp(&pattern, "a+b", REG_EXTENDED), 0);
  is_refused(pattern);
  regfree(&pattern);
}

}  // namespace
}  // namespace shipscan::test
