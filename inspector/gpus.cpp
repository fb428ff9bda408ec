#include "gpus.hpp"

#include <dlfcn.h>

#include <array>
#include <cstddef>

namespace shipscan::inspector {
namespace {

// From cuda.h, so that the command builds without the toolkit.
constexpr int kNoDevice = 100;
constexpr int kNotFound = 500;

class Driver {
 public:
  [[nodiscard]] bool loaded() const { return library_ != nullptr; }

  template <typename... Arguments>
  int call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function != nullptr ? function(arguments...) : kNotFound;
  }

 private:
  void* library_ = dlopen("libcuda.so.1", RTLD_LAZY);  // Never closed: it starts threads.
};

int add_device(const Driver& driver, int ordinal, std::vector<Gpus::Device>& devices) {
  std::array<char, 256> name{};
  std::size_t bytes = 0;
  int device = 0;
  int result = driver.call("cuDeviceGet", &device, ordinal);
  if (result == 0) result = driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size()) - 1, device);
  if (result == 0) result = driver.call("cuDeviceTotalMem_v2", &bytes, device);
  if (result == 0) devices.push_back({name.data(), bytes});
  return result;
}

}  // namespace

Gpus find_gpus() {
  Gpus gpus;
  const Driver driver;
  if (!driver.loaded()) return gpus;
  int version = 0;
  if (driver.call("cuDriverGetVersion", &version) == 0) {
    gpus.cuda_version = std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
  }
  int count = 0;
  int result = driver.call("cuInit", 0U);
  if (result == 0) result = driver.call("cuDeviceGetCount", &count);
  for (int ordinal = 0; result == 0 && ordinal < count; ++ordinal) result = add_device(driver, ordinal, gpus.devices);
  if (result != 0 && result != kNoDevice) {
    const char* name = nullptr;
    driver.call("cuGetErrorName", result, &name);
    gpus.failure = name != nullptr ? name : "CUDA error " + std::to_string(result);
  }
  return gpus;
}

}  // namespace shipscan::inspector
