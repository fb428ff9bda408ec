// Tells whether memory can be read, without a signal handler.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/address_table.hpp"
#include "host/cuda_driver.hpp"
#include "host/memory_map.hpp"

namespace shipscan::host {

/// Answers are cached, so one probe serves one inspection. It asks the kernel about the pages themselves: the memory
/// map shows neither guard pages nor where a file has been cut short.
class MemoryProbe {
 public:
  MemoryProbe();

  /// Whether every byte may be read. GPU memory may not, even where it is managed: a read would migrate it.
  [[nodiscard]] bool readable(std::uintptr_t address, std::size_t size) {
    return in_latest(address, size) || all_readable(address, size);
  }

  /// For a buffer that is only measured: both ends are readable and there is no hole. The cost is not per page.
  [[nodiscard]] bool present(std::uintptr_t address, std::size_t size) {
    return in_latest(address, size) || (size <= kPage ? all_readable(address, size) : has_no_hole(address, size));
  }

  /// Whether the range lies in the readable stretch that was last asked about. It asks nothing new.
  [[nodiscard]] bool in_latest(std::uintptr_t address, std::size_t size) const {
    return address >= latest_begin_ && address < latest_end_ && size <= latest_end_ - address;
  }

  [[nodiscard]] std::optional<DeviceMemory> device_memory(std::uintptr_t address) {
    return driver().memory_at(address);
  }

 private:
  static constexpr std::uintptr_t kPage = 4096;  // No larger than any real page.
  static constexpr std::uintptr_t kPagesInGroup = 512;

  struct Group {
    std::bitset<kPagesInGroup> readable;
    int asked = 0;
    bool all_readable = false;
  };

  bool all_readable(std::uintptr_t address, std::size_t size);
  bool has_no_hole(std::uintptr_t address, std::size_t size);
  bool move_latest_to(std::uintptr_t address);
  void ask_at_once(std::uintptr_t first, Group& group);
  bool resident_readable(std::uintptr_t address, std::size_t size);
  bool page_readable(std::uintptr_t address);
  const CudaDriver& driver() { return driver_ ? *driver_ : driver_.emplace(); }
  const MemoryMap& map() { return map_ ? *map_ : map_.emplace(); }

  // The readable stretch that was last asked about.
  std::uintptr_t latest_begin_ = 0;
  std::uintptr_t latest_end_ = 0;

  core::AddressTable<Group> groups_;
  std::size_t bytes_asked_at_once_ = 0;
  std::optional<CudaDriver> driver_;
  std::optional<MemoryMap> map_;
};

}  // namespace shipscan::host
