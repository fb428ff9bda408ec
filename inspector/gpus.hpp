// The GPUs that a process started from here would see. Asking initialises CUDA, so only the command may ask.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace shipscan::inspector {

struct Gpus {
  struct Device {
    std::string name;
    std::uint64_t bytes = 0;
  };

  std::string cuda_version;  ///< The newest that the driver supports; empty if there is no driver.
  std::string failure;       ///< The driver's name for what went wrong, unless it only found no device.
  std::vector<Device> devices;
};

[[nodiscard]] Gpus find_gpus();

}  // namespace shipscan::inspector
