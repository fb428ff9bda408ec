// Thrust's vectors on its serial back end, which has the same pointer types and needs no GPU.
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP

#include <gtest/gtest.h>
#include <thrust/device_vector.h>

#include "support/reports.hpp"

namespace shipscan::test {
namespace {

TEST(Thrust, ADeviceVectorIsGpuMemoryUnlessItHasNone) {
  struct Buffers {
    thrust::device_vector<float> filled = thrust::device_vector<float>(100);
    thrust::device_vector<float> empty;
    thrust::device_ptr<float> start = filled.data();
  } const buffers;
  EXPECT_EQ(findings(buffers), "device-handle Buffers.filled; device-handle Buffers.start");
}

}  // namespace
}  // namespace shipscan::test
