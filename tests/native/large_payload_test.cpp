#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdint>
#include <span>

#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

TEST(LargePayloads, OneOverFourGibibytesArrivesWhole) {
  constexpr std::size_t kSize = (std::size_t{1} << 32U) + 5000;
  // Pages that are only read take no memory.
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  const std::span data(static_cast<char*>(memory), kSize);
  data.front() = 'a';
  data[kSize / 2] = 'm';
  data.back() = 'z';
  const auto task = [data, last = &data.back(), after = std::string("after")] {
    return text(data.size(), data.front(), data[kSize / 2], *last, last == &data.back(), after);
  };
  EXPECT_EQ((*unpack<decltype(task)>(packed(task)))(), task());
  munmap(memory, kSize);
}

}  // namespace
}  // namespace shipscan::test
