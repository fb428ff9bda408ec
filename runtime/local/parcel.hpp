// Byte strings in a file that exists only in memory, for passing to another process.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/local/channel.hpp"

namespace shipscan::runtime {

[[nodiscard]] Descriptor make_parcel(const std::vector<std::span<const std::byte>>& parts);

class OpenParcel {
 public:
  explicit OpenParcel(const Descriptor& parcel);
  OpenParcel(const OpenParcel&) = delete;
  OpenParcel& operator=(const OpenParcel&) = delete;
  ~OpenParcel();

  [[nodiscard]] const std::vector<std::span<const std::byte>>& parts() const { return parts_; }

 private:
  std::span<std::byte> mapped_;
  std::vector<std::span<const std::byte>> parts_;
};

}  // namespace shipscan::runtime
