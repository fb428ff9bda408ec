#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/fixed_array.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/container/node_hash_set.h>
#include <absl/functional/any_invocable.h>
#include <absl/functional/function_ref.h>
#include <absl/numeric/int128.h>
#include <absl/random/random.h>
#include <absl/status/statusor.h>
#include <absl/strings/cord.h>
#include <absl/synchronization/mutex.h>
#include <absl/time/time.h>
#include <absl/types/span.h>

#include <boost/variant.hpp>
#include <string_view>

#include "arrivals/containers.hpp"

namespace shipscan::test {
namespace {

TEST(Abseil, HashTablesArriveAndCanBeSearched) {
  container_arrives<absl::flat_hash_map<std::string, Sample>>();
  container_arrives<absl::flat_hash_map<int, int>>();
  container_arrives<absl::flat_hash_set<std::string>>();
  container_arrives<absl::node_hash_map<int, std::string>>();
  container_arrives<absl::node_hash_set<int>>();
}

TEST(Abseil, TreesArriveInOrder) {
  container_arrives<absl::btree_map<std::string, Sample>>();
  container_arrives<absl::btree_multiset<int, std::greater<>>>();
}

TEST(Abseil, SequencesArrive) {
  container_arrives<absl::InlinedVector<std::string, 2>>();
  container_arrives<absl::InlinedVector<int, 4>>();
  arrives([] { return absl::FixedArray<std::string, 2>(5, kLong); },
          [](auto& texts) { return text(texts.size(), texts[4]); });
}

TEST(Abseil, KeysAndValuesMayBeContainersThemselves) {
  using Shape = absl::InlinedVector<int, 2>;
  using Plans = absl::flat_hash_map<Shape, absl::btree_map<std::string, Sample>>;
  const auto plans = [] {
    Plans made;
    for (int i = 0; i < 5; ++i) add(made[Shape(static_cast<std::size_t>(i), i)], i);
    return made;
  };
  arrives(plans, [](Plans& all) { return shown(all.at({3, 3, 3}).at("3")) + shown(all.at({}).begin()->second); });
}

TEST(Abseil, PointersIntoAContainerStillLeadThere) {
  struct Index {
    absl::flat_hash_map<std::string, std::string> names{{"short", "x"}, {kLong, kLong}};
    absl::InlinedVector<int, 4> small{1, 2, 3};
    std::string* value = &names.at(kLong);
    std::string_view key = names.find("short")->first;
    int* second = &small[1];
  };
  arrives([] { return std::make_unique<Index>(); },
          [](auto& index) {
            *index->value = "new";
            *index->second = 9;
            return text(index->names.at(kLong), index->small[1],
                        index->key.data() == index->names.find("short")->first.data());
          });
}

TEST(Abseil, AFindingInAnElementHasItsKeyInThePath) {
  struct Shard {
    std::FILE* log = stdout;
  };
  const absl::flat_hash_map<std::string, Shard> shards{{"train", {}}, {"test", {nullptr}}};
  EXPECT_EQ(findings([&shards] { return &shards; }), "file-handle task.shards['train'].log");
}

TEST(Abseil, ValuesArrive) {
  const auto cord = [] {
    absl::Cord made(std::string_view(std::string(5000, 'a')));
    made.Append(std::string_view(std::string(5000, 'b')));
    return made;
  };
  arrives(cord, [](absl::Cord& all) { return std::string(all.Subcord(4990, 20)); });
  arrives([] { return absl::StatusOr<int>(7); }, [](auto& result) { return text(*result); });
  arrives([] { return absl::CancelledError(); }, [](auto& status) { return status.ToString(); });
  arrives([] { return absl::FromUnixMillis(1'700'000'000'123); },
          [](auto& time) { return text(absl::ToUnixMillis(time)); });
  arrives([] { return absl::MakeUint128(0x5555'5555'5555'5555, 77); }, [](auto& number) { return text(number); });
  arrives([] { return absl::InsecureBitGen(std::seed_seq{1}); }, [](auto& bits) { return text(bits()); });
}

TEST(Abseil, WhatKeepsAnAddressIsRefused) {
  const std::vector<int> numbers(4);
  const auto call = [&numbers] { return numbers.size(); };
  is_refused(absl::NotFoundError("no such shard"));
  is_refused(absl::StatusOr<int>(absl::NotFoundError("no such shard")));
  is_refused(std::optional(absl::NotFoundError("no such shard")));
  is_refused(std::vector<absl::Status>{absl::OkStatus(), absl::InternalError(kLong)});
  is_refused(boost::variant<int, absl::Status>(absl::NotFoundError("no such shard")));
  is_refused(absl::StatusOr<std::string>(kLong));
  is_refused(absl::AnyInvocable<std::size_t()>([numbers] { return numbers.size(); }));
  is_refused(absl::FunctionRef<std::size_t()>(call));
  is_refused(absl::MakeConstSpan(numbers));
  is_refused(absl::btree_set<std::pair<int, std::span<const int>::iterator>>{{1, {}}});
  is_refused(absl::flat_hash_set<const char*>{"literal"});
  is_refused(absl::flat_hash_map<std::string_view, int>{{kLong, 1}});
}

TEST(Abseil, AnElementThatHasBeenDestroyedIsNotAskedForItsOwn) {
  std::vector<absl::flat_hash_map<int, int>> maps(2, {{1, 2}, {3, 4}});
  maps.pop_back();
  EXPECT_EQ(findings([stop = maps.end()] { return stop; }), "raw-pointer task.stop");
}

// Nothing here can destroy an Entry, and the file must still compile.
struct Hidden;
struct Entry {
  std::unique_ptr<Hidden> hidden;
};
struct Registry {
  absl::flat_hash_map<int, Entry> entries;
  absl::flat_hash_set<std::unique_ptr<Hidden>> owners;
  absl::InlinedVector<Entry, 2> recent;
};

using Counts = absl::flat_hash_map<int, int>;
const Counts* volatile escaped = nullptr;

// The map lies below the frames that the call to inspect() will have.
[[gnu::noinline]] void let_a_map_escape(void (*keep)(const Counts&)) {
  struct Frame {
    Counts counts{{1, 2}, {3, 4}};
    std::array<char, 8192> room{};
  } frame;
  keep(frame.counts);
}

TEST(Abseil, AMapInAFrameThatHasReturnedIsNotAskedForItsElements) {
  let_a_map_escape([](const Counts& counts) { escaped = &counts; });
  EXPECT_EQ(warnings([&counts = *escaped] { return counts.size(); }), "dangling-pointer task.counts");
}

}  // namespace
}  // namespace shipscan::test
