// A 64-bit checksum against accidents. It need agree only between processes of one build.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace shipscan::abi {

class Checksum {
 public:
  Checksum();
  Checksum(const Checksum&) = delete;
  Checksum& operator=(const Checksum&) = delete;
  ~Checksum();

  void add(const void* bytes, std::size_t size);
  [[nodiscard]] std::uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

[[nodiscard]] std::uint64_t checksum_of(const void* bytes, std::size_t size);

}  // namespace shipscan::abi
