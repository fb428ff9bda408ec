// The Decoder for deflate, zlib and gzip.
#pragma once

#include <zlib.h>

#include <vector>

#include "files/decoder.hpp"

namespace shipscan::files {

class Inflater final : public Decoder {
 public:
  Inflater(const Source& source, Encoding encoding);
  ~Inflater() override;

  std::size_t produce(std::span<char> into) override;
  [[nodiscard]] std::uint64_t used() const override { return next_ - state_.avail_in; }
  [[nodiscard]] bool may_produce(std::uint64_t count) const override;
  [[nodiscard]] std::unique_ptr<Decoder> clone() override;

 private:
  void load();
  [[nodiscard]] bool another_member() const;

  const Source* source_;
  std::uint64_t next_ = 0;
  std::uint64_t end_;
  Encoding encoding_;
  z_stream state_{};
  std::vector<char> input_;
  bool finished_ = false;
};

}  // namespace shipscan::files
