// Decompresses a range of a Source with zlib.
#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "files/stream.hpp"

namespace shipscan::files {

class Inflater {
 public:
  Inflater(const Source& source, Range range, Encoding encoding);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// Fills `into`, or as much of it as there is content left for.
  std::size_t produce(std::span<char> into);

  void discard(std::uint64_t count);

  /// The offset of the first byte of the source that has not been used.
  [[nodiscard]] std::uint64_t offset() const { return next_ - state_.avail_in; }

 private:
  void load();
  [[nodiscard]] bool another_member() const;

  const Source* source_;
  std::uint64_t next_;
  std::uint64_t end_;
  Encoding encoding_;
  z_stream state_{};
  std::vector<char> input_;
  std::vector<char> discarded_;
  std::uint64_t produced_ = 0;
  bool finished_ = false;
};

}  // namespace shipscan::files
