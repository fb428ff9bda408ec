#include "host/memory_probe.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

namespace shipscan::host {

bool MemoryProbe::all_pages_readable(std::uintptr_t address, std::size_t size) {
  if (size == 0) return true;
  if (size > UINTPTR_MAX - address) return false;
  for (std::uintptr_t at = address; at < address + size; at = (at / kPage + 1) * kPage) {
    if (!page_readable(at)) return false;
  }
  return true;
}

bool MemoryProbe::present(std::uintptr_t address, std::size_t size) {
  if (size <= kPage) return readable(address, size);
  if (size > UINTPTR_MAX - address || !readable(address, 1) || !readable(address + size - 1, 1)) return false;
  // With MS_ASYNC, Linux only checks that the range is mapped.
  const std::uintptr_t slack = address % static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  return syscall(SYS_msync, address - slack, size + slack, MS_ASYNC) == 0 || errno != ENOMEM;
}

std::optional<DeviceMemory> MemoryProbe::device_memory(std::uintptr_t address) {
  if (!driver_) driver_.emplace();
  return driver_->memory_at(address);
}

bool MemoryProbe::page_readable(std::uintptr_t address) {
  const auto [page, added] = pages_.try_emplace(address / kPage, false);
  if (added) page->second = !device_memory(address) && ask_kernel(address);
  if (page->second) latest_ = page->first;
  return page->second;
}

bool MemoryProbe::ask_kernel(std::uintptr_t address) {
  if (!map_) {
    char byte = 0;
    const iovec local{&byte, 1};
    const iovec remote{reinterpret_cast<void*>(address), 1};  // NOLINT(performance-no-int-to-ptr)
    if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == 1) return true;
    if (errno == EFAULT) return false;
    map_.emplace();
  }
  const Mapping* mapping = map_->find(address);
  return mapping != nullptr && mapping->readable;
}

}  // namespace shipscan::host
