#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "native/fixtures/site-packages/vendor.hpp"
#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

const auto kTarget = std::make_unique<std::array<long, 4>>();

std::uintptr_t address() { return reinterpret_cast<std::uintptr_t>(kTarget.get()); }

struct Tagged {
  std::uintptr_t bits = 0;
};

TEST(HiddenAddresses, AUintptrThatHoldsOneIsAnErrorWhateverItsTags) {
  for (const std::uintptr_t tags : {0UL, 1UL, 7UL, 0xabcdUL << 48U}) {
    EXPECT_EQ(findings(Tagged{address() | tags}), "opaque-pointer Tagged.bits") << tags;
  }
  for (const std::uintptr_t number : {0UL, 42UL, 1'700'000'000'123UL, ~0UL})
    EXPECT_EQ(findings(Tagged{number}), "") << number;
}

TEST(HiddenAddresses, OneIsFoundWhereverItLies) {
  struct Named {
    std::string name;
    Tagged tagged;
  };
  const Tagged one{address()};
  std::vector<Tagged> many(10'000);
  many.back() = one;
  EXPECT_EQ(findings(many), "opaque-pointer object[*].bits");
  EXPECT_EQ(findings(std::vector<Named>{{"a", {}}, {"b", one}, {"c", {}}}), "opaque-pointer object[1].tagged.bits");
  EXPECT_EQ(findings(std::array{Tagged{}, one}), "opaque-pointer object[*].bits");
  EXPECT_EQ(findings(std::map<int, Tagged>{{1, {}}, {2, one}}), "opaque-pointer object[*].bits");
  EXPECT_EQ(findings(std::optional(one)), "opaque-pointer object.bits");
  std::optional<Tagged> emptied = one;
  emptied.reset();
  EXPECT_EQ(findings(emptied), "");
}

TEST(HiddenAddresses, ALibrarysIntegersUnionsBitFieldsAndBytesAreErrors) {
  EXPECT_EQ(findings(vendor::Number{address()}), "opaque-pointer object");
  EXPECT_EQ(findings(std::vector<vendor::Number>{{1}, {address() | 1U}}), "opaque-pointer object[*]");
  EXPECT_EQ(findings(vendor::Atomic{address()}), "opaque-pointer object");
  EXPECT_EQ(findings(vendor::Boxed{.bits = address() | (0xfff9UL << 48U)}), "opaque-pointer object");
  EXPECT_EQ(findings(vendor::Packed{address(), 3}), "opaque-pointer object");
  EXPECT_EQ(findings(vendor::SmallVector<int>(100)), "opaque-pointer object");
  EXPECT_EQ(findings(vendor::Loose(kTarget.get())), "opaque-pointer object");
}

template <typename Bytes>
void put_address(Bytes& bytes, std::size_t offset) {
  const std::uintptr_t word = address();
  std::memcpy(bytes.data() + offset, &word, sizeof word);
}

TEST(HiddenAddresses, NoWrapperAndNoPlaceInTheBytesHidesOne) {
  for (const std::size_t offset : {0, 7, 8}) {
    vendor::String string;
    put_address(string.text, offset);
    EXPECT_EQ(findings(string), "opaque-pointer object") << offset;
  }
  vendor::Callback<int> callback;
  put_address(callback.storage, 8);
  EXPECT_EQ(findings(callback), "opaque-pointer object");
  vendor::Maybe<Tagged> maybe{};
  put_address(maybe.storage, 0);
  EXPECT_EQ(findings(maybe), "opaque-pointer object");
  EXPECT_EQ(findings(vendor::Wrapped{{1, address()}, {}, 0}), "opaque-pointer object");
  EXPECT_EQ(findings(vendor::Wrapped{{}, {0, address()}, 0}), "opaque-pointer object");
  EXPECT_EQ(findings(vendor::Wrapped{{}, {}, address()}), "opaque-pointer object");
}

TEST(HiddenAddresses, WhatLiesBehindTextOrDataIsNoError) {
  struct Buffers {
    Buffers() = default;
    Buffers(const Buffers&) = delete;
    ~Buffers() { data.fill(0); }
    alignas(8) std::array<char, 32> name{"adam"};
    alignas(8) std::array<unsigned char, 256> data{1, 2};
  } buffers;
  put_address(buffers.name, 8);
  EXPECT_EQ(findings(buffers), "");
  put_address(buffers.data, 128);
  EXPECT_EQ(findings(buffers), "stored-address Buffers.data");
  vendor::Maybe<long> unset{};
  put_address(unset.storage, 0);
  EXPECT_EQ(findings(unset), "");
}

TEST(HiddenAddresses, TheSameTypesArriveWhileTheyHoldNone) {
  const auto task = [number = vendor::Number{1'700'000'000'123}, boxed = vendor::Boxed{.real = 0.1},
                     packed = vendor::Packed{5, 3}, small = vendor::SmallVector<int>(2),
                     loose = vendor::Loose(nullptr)] {
    return text(number.value, boxed.real, packed.tag + 0, small.size, loose.bytes[0] + 0);
  };
  EXPECT_EQ(findings(task), "");
  EXPECT_EQ(run_elsewhere(task), task());
}

TEST(HiddenAddresses, ArraysOfNumbersAndRandomWordsPass) {
  EXPECT_EQ(findings(vendor::State{{address(), 1, 2, 3}}), "");
  EXPECT_EQ(findings(std::vector<std::uint64_t>(3, address())), "");

  // Reserved memory makes a random word likelier to be mapped.
  constexpr std::size_t kReserved = std::size_t{1} << 42U;
  void* reserved = mmap(nullptr, kReserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<vendor::Number> hashes(100'000);
  for (vendor::Number& hash : hashes) hash.value = random();
  EXPECT_EQ(findings(hashes), "");
  for (std::size_t i = 0; i < 500; ++i) ASSERT_EQ(findings(hashes[i]), "");
  munmap(reserved, kReserved);
}

TEST(HiddenAddresses, WhatMayBeOnlyANumberIsAWarning) {
  struct Job {
    std::uint64_t id;
  };
  struct Buffer {
    std::uint64_t base_addr;
  };
  EXPECT_EQ(findings(Job{address()}), "stored-address Job.id");
  EXPECT_EQ(findings(Job{1U << 25U}), "");
  EXPECT_EQ(findings(std::vector(2, Buffer{address()})), "stored-address object[*].base_addr x2");
  EXPECT_TRUE(scan(Job{address()}).ok());
  const std::string file = __FILE__;
  EXPECT_EQ(findings(Job{address()}, {.library_folders = {file.substr(0, file.rfind('/'))}}), "opaque-pointer Job");
}

TEST(HiddenAddresses, ANumberThatADestructorMayFreeIsAnError) {
  struct Owner {
    explicit Owner(std::uintptr_t number) : impl(number) {}
    Owner(const Owner&) = delete;
    ~Owner() { impl = 0; }
    std::uint64_t impl;
  };
  EXPECT_EQ(findings(Owner(address())), "opaque-pointer Owner.impl");
  const auto named_by_address = std::make_unique<Owner>(0);
  named_by_address->impl = reinterpret_cast<std::uintptr_t>(named_by_address.get());
  EXPECT_EQ(warnings(named_by_address), "stored-address object.impl");
}

TEST(HiddenAddresses, AnObjectInTheUsersOwnStorageIsFound) {
  struct Lazy {
    Lazy() { new (storage) std::string(100, 'x'); }
    Lazy(const Lazy&) = delete;
    ~Lazy() { std::destroy_at(reinterpret_cast<std::string*>(storage)); }
    alignas(std::string) std::byte storage[sizeof(std::string)];  // NOLINT(modernize-avoid-c-arrays)
  };
  struct Scratch {
    alignas(8) std::array<std::byte, 32> bytes{std::byte{1}};
  };
  EXPECT_EQ(findings(Lazy()), "opaque-pointer Lazy.storage");
  EXPECT_EQ(findings(Scratch{}), "");
}

TEST(HiddenAddresses, ASilencedOneIsPackedAsTheNumberThatItIs) {
  const Options options{.silence_paths = {"Tagged.bits"}};
  EXPECT_EQ(unpack<Tagged>(pack(Tagged{address()}, options))->bits, address());
}

}  // namespace
}  // namespace shipscan::test
