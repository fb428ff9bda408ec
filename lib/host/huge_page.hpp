// Memory for a large table that is used at random. In a virtual machine, its page faults and TLB misses would
// otherwise cost more than the work on it.
#pragma once

#include <cstddef>

namespace shipscan::host {

/// A mapping of its own, so that the advice to the kernel changes nothing for the program's heap.
class HugePage {
 public:
  static constexpr std::size_t kSize = std::size_t{2} << 20U;

  /// Throws std::bad_alloc. Where the kernel has no huge pages to give, it is ordinary memory.
  HugePage();
  HugePage(const HugePage&) = delete;
  HugePage& operator=(const HugePage&) = delete;
  ~HugePage();

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  void* mapping_;
  std::byte* data_;
};

}  // namespace shipscan::host
