// This program is not position-independent, so its heap lies among everyday numbers.
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "native/fixtures/site-packages/vendor.hpp"
#include "support/reports.hpp"

namespace shipscan::test {
namespace {

class SmallAddresses : public testing::Test {
 protected:
  void SetUp() override { ASSERT_LE(address, UINT32_MAX); }

  std::vector<char> block = std::vector<char>(4096);
  std::uintptr_t address = reinterpret_cast<std::uintptr_t>(block.data());
};

struct Tagged {
  std::uintptr_t bits;
};

TEST_F(SmallAddresses, ATypeOrAnOwnerMakesOneAnError) {
  EXPECT_EQ(findings(Tagged{address + 100}), "opaque-pointer Tagged.bits");
  EXPECT_EQ(findings(Tagged{address | (0xabcdUL << 48U)}), "opaque-pointer Tagged.bits");
  EXPECT_EQ(findings(vendor::SmallVector<int>(100)), "opaque-pointer object");
}

TEST_F(SmallAddresses, AMereNumberIsWarnedOfOnlyAtTheStartOfAnAllocation) {
  EXPECT_EQ(findings(vendor::Number{address | 1U}), "stored-address object");
  EXPECT_EQ(findings(vendor::Number{address + 1024}), "");
  struct Count {
    std::intptr_t items;
  };
  EXPECT_EQ(findings(Count{static_cast<std::intptr_t>(address + 1024)}), "");
  EXPECT_EQ(findings(std::vector<vendor::Number>(3, {address})), "");
}

TEST_F(SmallAddresses, TheExecutableLiesAtTheSameAddressOnTheWorker) {
  EXPECT_EQ(findings(Tagged{reinterpret_cast<std::uintptr_t>("a literal")}), "");
}

}  // namespace
}  // namespace shipscan::test
