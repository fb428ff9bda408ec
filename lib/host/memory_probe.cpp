#include "host/memory_probe.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "host/stack.hpp"

namespace shipscan::host {
namespace {

constexpr std::uintptr_t kSignalSetBytes = 8;

// The kernel copies a new signal mask in before it checks what to do with it, so a request that is invalid anyway
// changes nothing and tells whether the copy worked. It costs a tenth of process_vm_readv.
bool kernel_can_read(std::uintptr_t address) {
  constexpr int kInvalidRequest = -1;
  const std::uintptr_t word = address / kSignalSetBytes * kSignalSetBytes;
  return word != 0 && syscall(SYS_rt_sigprocmask, kInvalidRequest, word, nullptr, kSignalSetBytes) == -1 &&
         errno == EINVAL;
}

// Before Linux 5.14, it is always false.
bool kernel_can_read_all(std::uintptr_t address, std::size_t size) {
  constexpr int kPopulateRead = 22;
  return syscall(SYS_madvise, address, size, kPopulateRead) == 0;
}

// An emulator or a sandbox may check in another order.
bool kernel_tells() {
  static const bool tells =
      kernel_can_read(reinterpret_cast<std::uintptr_t>(&kSignalSetBytes)) && !kernel_can_read(kSignalSetBytes);
  return tells;
}

}  // namespace

// The callers' frames are known to be there.
MemoryProbe::MemoryProbe()
    : latest_begin_(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))),
      latest_end_(stack_around(latest_begin_).end) {}

bool MemoryProbe::all_readable(std::uintptr_t address, std::size_t size) {
  if (size > UINTPTR_MAX - address) return false;
  for (const std::uintptr_t end = address + size; address < end; address = latest_end_) {
    if (!move_latest_to(address)) return false;
  }
  return true;
}

bool MemoryProbe::has_no_hole(std::uintptr_t address, std::size_t size) {
  if (size > UINTPTR_MAX - address || !readable(address, 1) || !readable(address + size - 1, 1)) return false;
  // With MS_ASYNC, Linux only checks that the range is mapped.
  const std::uintptr_t slack = address % static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  return syscall(SYS_msync, address - slack, size + slack, MS_ASYNC) == 0 || errno != ENOMEM;
}

bool MemoryProbe::move_latest_to(std::uintptr_t address) {
  constexpr int kPagesWorthOneCall = 4;
  const std::uintptr_t page = address / kPage;
  const std::uintptr_t first = page / kPagesInGroup * kPagesInGroup * kPage;
  Group* group = groups_.find(first);
  if (group == nullptr || !group->readable[page % kPagesInGroup]) {
    if (!page_readable(address)) return false;
    if (group == nullptr) group = &groups_.add(first, {});
    group->readable.set(page % kPagesInGroup);
    // Only the driver knows which of the pages it manages.
    if (++group->asked == kPagesWorthOneCall && !driver().loaded()) ask_at_once(first, *group);
  }
  latest_begin_ = group->all_readable ? first : page * kPage;
  latest_end_ = latest_begin_ + (group->all_readable ? kPagesInGroup * kPage : kPage);
  return true;
}

// Only about pages that are in memory, so that the question loads nothing.
void MemoryProbe::ask_at_once(std::uintptr_t first, Group& group) {
  static const bool tells = std::cmp_equal(sysconf(_SC_PAGESIZE), kPage) && !kernel_can_read_all(0, kPage);
  std::array<unsigned char, kPagesInGroup> resident{};
  if (!tells || syscall(SYS_mincore, first, kPagesInGroup * kPage, resident.data()) != 0) return;
  for (std::size_t begin = 0, end = 0; begin < kPagesInGroup; begin = ++end) {
    while (end < kPagesInGroup && (resident[end] & 1U) != 0) ++end;
    if (end == begin || !resident_readable(first + (begin * kPage), (end - begin) * kPage)) continue;
    for (std::size_t page = begin; page < end; ++page) group.readable.set(page);
  }
  group.all_readable = group.readable.all();
}

// The kernel takes as long to vouch for a page as it takes to copy it. In anonymous memory there is no need: a guard
// page is never resident, and all else that forbids a read, a protection key included, holds for a whole mapping.
bool MemoryProbe::resident_readable(std::uintptr_t address, std::size_t size) {
  constexpr std::size_t kBytesWorthTheMap = std::size_t{8} << 20U;
  bytes_asked_at_once_ += size;
  const Mapping* mapping = bytes_asked_at_once_ > kBytesWorthTheMap ? map().find(address) : nullptr;
  if (mapping != nullptr && mapping->anonymous && mapping->readable && size <= mapping->end - address) size = kPage;
  return kernel_can_read_all(address, size);
}

bool MemoryProbe::page_readable(std::uintptr_t address) {
  if (device_memory(address)) return false;
  if (kernel_tells()) return kernel_can_read(address);
  const Mapping* mapping = map().find(address);
  return mapping != nullptr && mapping->readable;
}

}  // namespace shipscan::host
