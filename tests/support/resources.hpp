// Real resources for tests to capture.
#pragma once

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <stdexcept>

namespace shipscan::test {

/// An open file that lives as long as the process.
inline std::FILE* open_file() {
  static std::FILE* const file = std::tmpfile();
  return file;
}

/// The user's own class with something in it that cannot travel.
struct Log {
  std::FILE* file = open_file();
};

class Channel {
 public:
  enum class Kind : std::uint8_t { pipe, sockets };

  explicit Channel(Kind kind) {
    if ((kind == Kind::pipe ? pipe(ends_.data()) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data())) != 0) {
      throw std::runtime_error("out of descriptors");
    }
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    for (const int end : ends_) close(end);
  }

  [[nodiscard]] int operator[](std::size_t end) const { return ends_.at(end); }

 private:
  std::array<int, 2> ends_{};
};

template <typename T>
T* pointer_at(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The start of a page that cannot be read. The page before it can.
template <typename T>
T* unreadable() {
  static char* const page = [] {
    const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    auto* pages =
        static_cast<char*>(mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages + size, size, PROT_NONE);
    return pages + size;
  }();
  return reinterpret_cast<T*>(page);
}

}  // namespace shipscan::test
