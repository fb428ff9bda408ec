#include "host/cuda_driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <string>
#include <string_view>

namespace shipscan::host {
namespace {

// By the list of loaded libraries: given a bare name, dlopen would search the disk even with RTLD_NOLOAD.
void* open_loaded_driver() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* result) {
        const std::string_view name = module->dlpi_name;
        if (!name.substr(name.rfind('/') + 1).starts_with("libcuda.so")) return 0;
        *static_cast<std::string*>(result) = name;
        return 1;
      },
      &path);
  return path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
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
