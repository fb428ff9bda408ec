#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

namespace shipscan::test {

/// Its tests skip where there is no GPU.
class Gpu : public testing::Test {
  void SetUp() override {
    int devices = 0;
    const cudaError_t status = cudaGetDeviceCount(&devices);
    if (devices == 0 || status != cudaSuccess) GTEST_SKIP() << "needs a GPU: " << cudaGetErrorString(status);
  }
};

}  // namespace shipscan::test
