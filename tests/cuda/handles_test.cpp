// The handle types as the real headers define them. Stand-in values do, since a handle is never used.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <gtest/gtest.h>
#include <nccl.h>
#include <nvrtc.h>

#include <memory>
#include <type_traits>

#include "host/cuda_driver.hpp"
#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

static_assert(host::cuda_abi::kMemoryTypeAttribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
static_assert(host::cuda_abi::kIsManagedAttribute == CU_POINTER_ATTRIBUTE_IS_MANAGED);
static_assert(host::cuda_abi::kDeviceOrdinalAttribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(host::cuda_abi::kDeviceMemoryType == CU_MEMORYTYPE_DEVICE);

template <typename... Handles>
void expect_handles_unless_null() {
  const auto expect = [](auto null) {
    const auto live = pointer_at<std::remove_pointer_t<decltype(null)>>(0x1000);
    const Report report = scan([live, null] { return live == null; });
    EXPECT_EQ(summary(report), "device-handle task.live") << report;
  };
  (expect(Handles{}), ...);
}

TEST(CudaHandles, DriverAndRuntime) {
  expect_handles_unless_null<
      cudaStream_t, cudaEvent_t, CUcontext, CUgreenCtx, CUmodule, CUfunction, CUlibrary, CUkernel, CUgraph, CUgraphNode,
      CUgraphExec, CUmemoryPool, CUarray, cudaArray_t, CUmipmappedArray, cudaMipmappedArray_t, CUexternalMemory,
      cudaExternalMemory_t, CUexternalSemaphore, cudaExternalSemaphore_t, CUgraphicsResource, cudaGraphicsResource_t>();
}

TEST(CudaHandles, Libraries) {
  expect_handles_unless_null<cublasHandle_t, cublasLtHandle_t, cusparseHandle_t, cusolverDnHandle_t, curandGenerator_t,
                             cudnnHandle_t, cudnnTensorDescriptor_t, cudnnFilterDescriptor_t,
                             cudnnConvolutionDescriptor_t, cudnnDropoutDescriptor_t, ncclComm_t, ncclWindow_t,
                             nvrtcProgram>();
}

TEST(CudaHandles, IntegersAreKnownByTheirTypedefs) {
  struct Integers {
    CUdevice device;
    cufftHandle plan;
    CUdeviceptr memory;
    CUtexObject texture;
    cudaSurfaceObject_t surface;
    CUmemGenericAllocationHandle allocation;
    unsigned long long number;
  };
  EXPECT_EQ(findings(Integers{}), "");
  EXPECT_EQ(findings(Integers{1, 1, 1, 1, 1, 1, 1}, {.name = "i"}),
            "device-handle i.device; device-handle i.plan; device-handle i.memory; device-handle i.texture; "
            "device-handle i.surface; device-handle i.allocation");
}

TEST(CudaHandles, DefaultStreamsAndTheNcclIdAreFine) {
  ncclUniqueId id{};
  id.internal[0] = 1;
  EXPECT_EQ(
      findings([legacy = cudaStreamLegacy, own = cudaStreamPerThread, id] { return legacy == own && id.internal[0]; }),
      "");
}

TEST(CudaHandles, AreFoundInSmartPointers) {
  const std::shared_ptr<CUstream_st> stream(pointer_at<CUstream_st>(0x1000), [](cudaStream_t) {});
  EXPECT_EQ(findings(stream), "device-handle object");
}

}  // namespace
}  // namespace shipscan::test
