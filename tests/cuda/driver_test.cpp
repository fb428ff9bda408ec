#include <dlfcn.h>
#include <gtest/gtest.h>

#include <memory>
#include <span>
#include <vector>

#include "host/cuda_driver.hpp"
#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

using Library = std::unique_ptr<void, int (*)(void*)>;

TEST(Driver, IsNotLoadedByAnInspection) {
  std::vector<float> host(4);
  EXPECT_EQ(findings(host.data()), "raw-pointer object");
  EXPECT_FALSE(host::CudaDriver().loaded());
}

TEST(Driver, TheToolkitsStubAnswersNothing) {
  const Library stub(dlopen(CUDA_STUB, RTLD_NOW), dlclose);
  ASSERT_TRUE(host::CudaDriver().loaded());
  std::vector<float> host(4);
  EXPECT_EQ(findings(host.data()), "raw-pointer object");
}

TEST(Driver, MemoryThatItClaimsIsAHandleAndIsNotRead) {
  const Library driver(dlopen(STAND_IN_DRIVER, RTLD_NOW), dlclose);
  ASSERT_TRUE(driver);
  struct alignas(4096) Page {
    Log log;
  };
  const auto page = std::make_unique<Page>();
  reinterpret_cast<void (*)(const void*)>(dlsym(driver.get(), "manage_page"))(page.get());

  const Report report = scan(page);
  EXPECT_EQ(summary(report), "device-handle object");
  EXPECT_EQ(report.findings().at(0).detail, "managed memory of GPU 1");
  EXPECT_EQ(findings(&page->log), "device-handle object");
  EXPECT_EQ(findings(static_cast<void*>(page.get())), "device-handle object");
  EXPECT_EQ(findings(std::span(&page->log, 1)), "device-handle object");
}

}  // namespace
}  // namespace shipscan::test
