// Closures in a file that nvcc compiles, and real device memory where there is a GPU.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cuda/gpu.hpp"
#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

__global__ void fill(float* values) { values[threadIdx.x] = 1; }

struct Stage {
  virtual ~Stage() = default;
};

struct Copy : Stage {
  cudaStream_t stream = pointer_at<CUstream_st>(0x1000);
};

TEST(Nvcc, ALambdasCapturesAreNamedWithTheirLine) {
  const std::shared_ptr<Stage> stage = std::make_shared<Copy>();
  const std::function<bool()> hook = [log = Log()] { return log.file != nullptr; };
  const std::vector<float> batch(1000);
  std::FILE* trace = open_file();
  const int line = __LINE__ + 1;
  const auto task = [trace, stage, &hook, batch] { return trace && stage && hook() && batch.empty(); };

  const Report report = scan(task);
  EXPECT_EQ(summary(report), "file-handle task.trace; device-handle task.stage.stream; file-handle task.hook.log.file");
  EXPECT_EQ(node_at(report, "task.batch").bytes, 4008U);
  const Location location = report.findings().at(0).location.value_or(Location{});
  EXPECT_TRUE(location.file.ends_with("nvcc_test.cu")) << location.file;
  EXPECT_EQ(location.line, line);
}

TEST_F(Gpu, DeviceAndManagedMemoryAreHandlesAndPinnedMemoryIsNot) {
  float* device = nullptr;
  float* managed = nullptr;
  float* pinned = nullptr;
  ASSERT_EQ(cudaMalloc(&device, 64), cudaSuccess);
  ASSERT_EQ(cudaMallocManaged(&managed, 64), cudaSuccess);
  ASSERT_EQ(cudaMallocHost(&pinned, 64), cudaSuccess);
  fill<<<1, 16>>>(device);

  EXPECT_EQ(findings(device + 3), "device-handle object");
  EXPECT_EQ(findings(static_cast<void*>(device)), "device-handle object");
  EXPECT_EQ(findings(std::span(device, 16)), "device-handle object");
  EXPECT_EQ(findings(std::span(managed, 16)), "device-handle object");
  EXPECT_EQ(findings(std::span(pinned, 16)), "");
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  cudaFree(device);
  cudaFree(managed);
  cudaFreeHost(pinned);
}

TEST_F(Gpu, ARealStreamIsAHandle) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  EXPECT_EQ(findings([stream] { return stream; }), "device-handle task.stream");
  cudaStreamDestroy(stream);
}

}  // namespace
}  // namespace shipscan::test
