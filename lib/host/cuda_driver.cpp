#include "host/cuda_driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <string>
#include <string_view>

namespace shipscan::host {
namespace {

// By the list of loaded libraries: given a bare name, dlopen would search the disk even with RTLD_NOLOAD.
void* open_loaded_driver() {
  static std::atomic<std::uint64_t> absent_after = 0;  // This many loads.
  struct Search {
    std::string path;
    std::uint64_t loads = 0;
  } search;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* result) {
        auto& [path, loads] = *static_cast<Search*>(result);
        loads = module->dlpi_adds;
        if (loads == absent_after.load(std::memory_order_relaxed)) return 1;
        const std::string_view name = module->dlpi_name;
        if (!name.substr(name.rfind('/') + 1).starts_with("libcuda.so")) return 0;
        path = name;
        return 1;
      },
      &search);
  if (!search.path.empty()) return dlopen(search.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  absent_after.store(search.loads, std::memory_order_relaxed);
  return nullptr;
}

}  // namespace

CudaDriver::CudaDriver() : library_(open_loaded_driver(), &dlclose) {
  // The plural form succeeds for a foreign pointer, where the singular one fails.
  if (library_) get_attributes_ = reinterpret_cast<GetAttributes>(dlsym(library_.get(), "cuPointerGetAttributes"));
}

std::optional<DeviceMemory> CudaDriver::memory_at(std::uintptr_t address) const {
  if (!loaded()) return std::nullopt;
  unsigned type = 0;
  unsigned managed = 0;
  int device = 0;
  constexpr std::array kAttributes{cuda_abi::kMemoryTypeAttribute, cuda_abi::kIsManagedAttribute,
                                   cuda_abi::kDeviceOrdinalAttribute};
  std::array<void*, kAttributes.size()> results{&type, &managed, &device};
  if (get_attributes_(kAttributes.size(), kAttributes.data(), results.data(), address) != 0) return std::nullopt;
  if (type != cuda_abi::kDeviceMemoryType && managed == 0) return std::nullopt;
  return DeviceMemory{device, managed != 0};
}

}  // namespace shipscan::host
