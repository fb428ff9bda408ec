#include "host/huge_page.hpp"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace shipscan::host {

HugePage::HugePage() : mapping_(mmap(nullptr, 2 * kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping_;
  std::size_t room = 2 * kSize;
  data_ = static_cast<std::byte*>(std::align(kSize, kSize, start, room));
  madvise(data_, kSize, MADV_HUGEPAGE);
}

HugePage::~HugePage() { munmap(mapping_, 2 * kSize); }

}  // namespace shipscan::host
