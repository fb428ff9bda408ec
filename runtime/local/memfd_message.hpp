// Byte strings in a file that exists only in memory, for passing to another process.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/local/channel.hpp"

namespace shipscan::runtime {

[[nodiscard]] Descriptor write_memfd_message(const std::vector<std::span<const std::byte>>& parts);

class MemfdMessage {
 public:
  explicit MemfdMessage(const Descriptor& memfd);
  MemfdMessage(const MemfdMessage&) = delete;
  MemfdMessage& operator=(const MemfdMessage&) = delete;
  ~MemfdMessage();

  [[nodiscard]] const std::vector<std::span<const std::byte>>& parts() const { return parts_; }

 private:
  std::span<std::byte> mapped_;
  std::vector<std::span<const std::byte>> parts_;
};

}  // namespace shipscan::runtime
