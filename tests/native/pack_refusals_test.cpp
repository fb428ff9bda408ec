// What cannot be rebuilt, the ways around that, and payloads that must not be unpacked.
#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <set>
#include <span>
#include <unordered_set>

#include "support/resources.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

template <typename T>
struct Pooled : std::allocator<T> {
  Pooled() = default;
  template <typename U>
  explicit Pooled(const Pooled<U>& /*other*/) {}
  template <typename U>
  struct rebind {
    using other = Pooled<U>;
  };
  int pool = 0;
};

struct OwnNew {
  static void* operator new(std::size_t size) { return ::operator new(size); }
  static void operator delete(void* memory) { ::operator delete(memory); }
  int value = 1;
};

TEST(PackRefusals, AllocatorsWithStateAreRefused) {
  EXPECT_EQ(findings(std::vector<int, Pooled<int>>(3)), "unsupported-type object");
  EXPECT_EQ(findings(std::allocate_shared<int>(Pooled<int>())), "unsupported-type object");
  EXPECT_EQ(findings(std::make_unique<OwnNew>()), "unsupported-type object");
  EXPECT_EQ(findings(std::make_shared<OwnNew>()), "");
}

TEST(PackRefusals, AUsersFunctorOverAddressesIsRefused) {
  struct ByAddress {
    bool operator()(const int* a, const int* b) const { return a < b; }
    std::size_t operator()(const int* a) const { return reinterpret_cast<std::size_t>(a); }
  };
  struct Index {
    std::vector<int> values{1, 2};
    std::set<const int*, ByAddress> sorted{values.data(), &values[1]};
    std::unordered_set<const int*, ByAddress> hashed{values.data()};
    std::set<std::pair<const int*, int>> pairs{{values.data(), 1}, {&values[1], 2}};
    std::set<const int*, ByAddress> single{values.data()};
  };
  EXPECT_EQ(findings(Index()),
            "unsupported-type Index.sorted; unsupported-type Index.hashed; unsupported-type Index.pairs");
}

TEST(PackRefusals, WhatFitsIntoNoAllocationIsRefused) {
  std::vector<int> values(4);
  values.reserve(8);
  EXPECT_EQ(findings([&values, view = std::span(values.data() + 2, 4)] { return values[0] + view[0]; }),
            "unsupported-type task.view");

  std::vector<std::byte> arena(sizeof(std::string));
  std::string& buried = *new (arena.data()) std::string("short");
  EXPECT_EQ(findings([&buried, &arena] { return buried.size() + arena.size(); }), "unsupported-type task.buried");
}

TEST(PackRefusals, AnErrorLeavesTheBufferAlone) {
  std::vector<std::byte> bytes(3);
  EXPECT_THROW(pack(Log(), bytes), NotShippable);
  EXPECT_THROW(pack(std::vector<char>(100), bytes, {.max_bytes = 50}), NotShippable);
  EXPECT_EQ(bytes.size(), 3U);
}

TEST(PackRefusals, SilenceShipsANumberButNoHandle) {
  struct Lookalike {
    int fd;
  };
  const Channel channel(Channel::Kind::pipe);
  EXPECT_EQ(unpack<Lookalike>(pack(Lookalike{channel[0]}, {.silence_paths = {"fd"}}))->fd, channel[0]);
  try {
    (void)pack(Log(), {.silence_codes = {"file-handle"}});
    FAIL() << "nothing was thrown";
  } catch (const NotShippable& error) {
    EXPECT_EQ(summary(error.report()), "file-handle Log.file");
  }
}

TEST(Pack, TheBufferIsReusedEvenIfTheTaskHoldsIt) {
  std::vector<std::byte> bytes(1000, std::byte{7});
  const std::byte* const memory = bytes.data();
  pack(std::string("text"), bytes);
  EXPECT_EQ(bytes.data(), memory);

  const std::size_t size = bytes.size();
  const auto task = [&bytes] { return bytes.size(); };
  pack(task, bytes);
  EXPECT_EQ((*unpack<decltype(task)>(bytes))(), size);
}

class Client {
 public:
  explicit Client(std::string address) : address_(std::move(address)) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;
  [[nodiscard]] std::string address() const { return log_.file != nullptr ? address_ : ""; }

 private:
  std::string address_;
  Log log_;
};

struct Service {
  Client client{"an address that is kept on the heap"};
  std::FILE* log = open_file();
  std::unique_ptr<std::string> greeting = std::make_unique<std::string>("the sender's");
};

void declare_service() {
  declare_codec<Client>(&Client::address, [](std::string address) { return Client(std::move(address)); });
  declare_rebuilt<Service>("log", [] { return open_file(); });
  declare_rebuilt<Service>("greeting",
                           [](const Service& s) { return std::make_unique<std::string>(s.client.address()); });
}

TEST(EscapeHatches, CodecsAndRebuiltMembersAreMadeOnTheReceiver) {
  const Service service;
  const auto task = [&service, own = std::make_shared<Service>()] {
    return text(*service.greeting, *own->greeting == *service.greeting, service.log == open_file());
  };
  declare_service();
  EXPECT_EQ(run_elsewhere<declare_service>(task), "an address that is kept on the heap 1 1");
  EXPECT_EQ(node_at(scan(task), "task.service.client").bytes, 8U + 35);
  EXPECT_TRUE(run_elsewhere(task).starts_with("threw: shipscan: the sender had a codec for shipscan::test::Client"));
}

TEST(EscapeHatches, ACaptureCanBeRebuilt) {
  const auto task = [log = Log(), count = 3] { return log.file == nullptr ? count : 0; };
  declare_rebuilt<decltype(task)>("log", [] { return Log{nullptr}; });
  EXPECT_EQ((*unpack<decltype(task)>(packed(task)))(), 3);
}

TEST(EscapeHatches, WhatAFunctionReadsIsMadeBeforeIt) {
  struct Inner {
    std::string word = "inner";
    std::string copy;
  };
  struct Outer {
    std::shared_ptr<Inner> inner;
    std::string copy;
  };
  declare_rebuilt<Inner>("copy", [](const Inner& inner) { return inner.word; });
  declare_rebuilt<Outer>("copy", [](const Outer& outer) { return outer.inner->copy; });
  std::vector<std::shared_ptr<Outer>> outers(8);
  for (auto& outer : outers) outer = std::make_shared<Outer>();
  for (const auto& outer : outers) outer->inner = std::make_shared<Inner>();
  const auto copies = unpack<decltype(outers)>(packed(outers));
  for (const auto& outer : *copies) EXPECT_EQ(outer->copy, "inner");
}

TEST(EscapeHatches, AReferenceToARebuiltMemberLeadsToTheNewOne) {
  struct Holder {
    int number = 0;
    std::string name = std::string(40, 'x');
  } holder;
  declare_rebuilt<Holder>("name", [] { return std::string("new"); });
  const auto task = [&name = holder.name, &holder] { return text(name, holder.number); };
  EXPECT_EQ((*unpack<decltype(task)>(packed(task)))(), "new 0");
  EXPECT_EQ(findings([&task, stale = holder.name.c_str()] { return task() + stale; }), "raw-pointer task.stale");
}

TEST(EscapeHatches, MistakesAreNamed) {
  struct Shares : std::enable_shared_from_this<Shares> {};
  declare_codec<Shares>([](const Shares&) { return 0; }, [](int) { return Shares(); });
  EXPECT_EQ(findings(std::make_shared<Shares>()), "reducer-raised object");

  EXPECT_THROW(declare_rebuilt<Service>("logs", [] { return open_file(); }), std::invalid_argument);
  EXPECT_THROW(declare_rebuilt<Service>("log", [] { return nullptr; }), std::invalid_argument);

  struct Fragile {
    bool throws;
  };
  struct Derived : Fragile {};
  declare_codec<Fragile>([](const Fragile& f) { return f.throws ? throw std::runtime_error("no") : Log(); },
                         [](const Log&) { return Fragile{}; });
  EXPECT_EQ(findings(Fragile{true}), "reducer-raised Fragile");
  EXPECT_EQ(findings(Fragile{false}), "file-handle Fragile.file");
  EXPECT_EQ(findings(Derived{}), "unsupported-type Derived");
}

template <typename T>
std::string rejection(std::span<const std::byte> bytes) {
  try {
    (void)unpack<T>(bytes);
  } catch (const BadPayload& error) {
    return error.what();
  }
  return "";
}

TEST(BadPayloads, EveryTruncationAndEveryFlippedBitIsCaught) {
  using Words = std::map<std::string, std::shared_ptr<int>>;
  std::vector<std::byte> bytes = packed(Words{{"one", std::make_shared<int>(1)}});
  EXPECT_EQ(rejection<Words>({}), "shipscan: the payload is empty");
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_NE(rejection<Words>(std::span(bytes).first(size)).find("truncated"), std::string::npos) << size;
  }
  for (std::size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
    EXPECT_NE(rejection<Words>(bytes).find("damaged"), std::string::npos) << bit;
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
  }
  EXPECT_EQ(rejection<Words>(bytes), "");
  bytes.emplace_back();
  EXPECT_NE(rejection<Words>(bytes).find("followed by other bytes"), std::string::npos);
}

TEST(BadPayloads, AnotherTypeIsNamed) {
  EXPECT_EQ(rejection<std::vector<int>>(packed(std::string())),
            "shipscan: the payload holds std::string, not std::vector<int>");
  const auto first = [x = 1] { return x; };
  const auto second = [x = 1] { return -x; };
  EXPECT_NE(rejection<decltype(second)>(packed(first)).find(", not lambda at pack_refusals_test.cpp:"),
            std::string::npos);
}

}  // namespace
}  // namespace shipscan::test
