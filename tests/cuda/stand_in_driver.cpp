// The one driver call that shipscan makes, built against the real header. It lets a machine without a GPU test what
// shipscan does with the answer; nvcc_test.cu tests the answer itself.
#include <cuda.h>

namespace {
CUdeviceptr managed_page = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
}

extern "C" void manage_page(CUdeviceptr page) { managed_page = page; }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data, CUdeviceptr pointer) {
  const bool ours = pointer / 4096 == managed_page / 4096;
  for (unsigned i = 0; i < count; ++i) {
    const unsigned value = attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? unsigned{CU_MEMORYTYPE_DEVICE} : 1;
    *static_cast<unsigned*>(data[i]) = ours ? value : 0;
  }
  return CUDA_SUCCESS;
}
