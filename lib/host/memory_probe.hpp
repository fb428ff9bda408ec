// Tells whether memory can be read, without touching it and without a signal handler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "host/cuda_driver.hpp"
#include "host/memory_map.hpp"

namespace shipscan::host {

/// Answers are cached by page, so one probe serves one inspection.
class MemoryProbe {
 public:
  /// Whether every byte may be read. GPU memory may not, even where it is managed: a read would migrate it.
  [[nodiscard]] bool readable(std::uintptr_t address, std::size_t size) {
    const bool in_latest = address / kPage == latest_ && size <= kPage - (address % kPage);
    return in_latest || all_pages_readable(address, size);
  }

  /// For a buffer that is only measured: both ends are readable and there is no hole. The cost is not per page.
  [[nodiscard]] bool present(std::uintptr_t address, std::size_t size);

  [[nodiscard]] std::optional<DeviceMemory> device_memory(std::uintptr_t address);

 private:
  static constexpr std::uintptr_t kPage = 4096;  // No larger than any real page.

  bool all_pages_readable(std::uintptr_t address, std::size_t size);
  bool page_readable(std::uintptr_t address);
  bool ask_kernel(std::uintptr_t address);

  std::uintptr_t latest_ = UINTPTR_MAX;  // The readable page that was last asked about.
  std::unordered_map<std::uintptr_t, bool> pages_;
  std::optional<CudaDriver> driver_;
  std::optional<MemoryMap> map_;  // Only where a sandbox forbids process_vm_readv.
};

}  // namespace shipscan::host
