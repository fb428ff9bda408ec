// Asks the CUDA driver about pointers, without loading it, initialising it or creating a context.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace shipscan::host {

struct DeviceMemory {
  int device;
  bool managed;
};

class CudaDriver {
 public:
  /// Finds the driver if this process has loaded it, and keeps it loaded while the object lives.
  CudaDriver();

  [[nodiscard]] bool loaded() const { return get_attributes_ != nullptr; }

  /// Nothing for host memory (pinned too), and whenever the driver is absent, not initialised or cannot tell.
  [[nodiscard]] std::optional<DeviceMemory> memory_at(std::uintptr_t address) const;

 private:
  using GetAttributes = int (*)(unsigned count, const int* attributes, void** results, unsigned long long address);

  std::unique_ptr<void, int (*)(void*)> library_;
  GetAttributes get_attributes_ = nullptr;
};

/// Values from cuda.h, repeated so that shipscan builds without the toolkit. A test compares them with the header.
namespace cuda_abi {
inline constexpr int kMemoryTypeAttribute = 2;
inline constexpr int kIsManagedAttribute = 8;
inline constexpr int kDeviceOrdinalAttribute = 9;
inline constexpr unsigned kDeviceMemoryType = 2;
}  // namespace cuda_abi

}  // namespace shipscan::host
