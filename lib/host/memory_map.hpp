// This process's mappings, as the kernel lists them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace shipscan::host {

struct Mapping {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  bool readable = false;
  bool anonymous = false;  ///< Private memory that no file or device stands behind.
  std::string path;        ///< Ends in " (deleted)" if the file has been removed or replaced since.
};

class MemoryMap {
 public:
  /// Takes a snapshot. It is empty where /proc is not mounted.
  MemoryMap();

  [[nodiscard]] bool empty() const { return mappings_.empty(); }
  [[nodiscard]] const Mapping* find(std::uintptr_t address) const;

 private:
  std::vector<Mapping> mappings_;
};

}  // namespace shipscan::host
