#include "runtime/local/memfd_message.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdint>
#include <cstring>

namespace shipscan::runtime {

// Each part is its size and its bytes.
Descriptor write_memfd_message(const std::vector<std::span<const std::byte>>& parts) {
  Descriptor memfd(checked_call(memfd_create("shipscan", MFD_CLOEXEC), "create a file in memory"));
  const auto append = [&memfd](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const int written =
          checked_call(TEMP_FAILURE_RETRY(write(memfd.get(), bytes.data(), bytes.size())), "hand a payload over");
      bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
  };
  for (const std::span<const std::byte> part : parts) {
    const std::uint64_t size = part.size();
    append(std::as_bytes(std::span(&size, 1)));
    append(part);
  }
  return memfd;
}

MemfdMessage::MemfdMessage(const Descriptor& memfd) {
  struct stat status{};
  checked_call(fstat(memfd.get(), &status), "read a payload");
  const auto total = static_cast<std::size_t>(status.st_size);
  void* memory = mmap(nullptr, total, PROT_READ, MAP_SHARED, memfd.get(), 0);
  checked_call(memory == MAP_FAILED ? -1 : 0, "read a payload");
  mapped_ = {static_cast<std::byte*>(memory), total};
  for (std::span<const std::byte> rest = mapped_; !rest.empty();) {
    std::uint64_t size = 0;
    std::memcpy(&size, rest.data(), sizeof size);
    parts_.push_back(rest.subspan(sizeof size, size));
    rest = rest.subspan(sizeof size + size);
  }
}

MemfdMessage::~MemfdMessage() { munmap(mapped_.data(), mapped_.size()); }

}  // namespace shipscan::runtime
