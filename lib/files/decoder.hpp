// Decompresses a Source from front to back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "files/source.hpp"

namespace shipscan::files {

enum class Encoding : std::uint8_t { deflate, zlib, gzip, bzip2, xz, lzma, lz4, zstd };

[[nodiscard]] std::string_view name_of(Encoding encoding);

class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Fills `into`, or as much of it as there is content left for.
  virtual std::size_t produce(std::span<char> into) = 0;

  /// How much of the source has been used. Most compressors use a whole block before they produce its first byte.
  [[nodiscard]] virtual std::uint64_t used() const = 0;

  /// False only if the rest of the source is certainly too short for `count` more bytes of content.
  [[nodiscard]] virtual bool may_produce(std::uint64_t /*count*/) const { return true; }

  /// A decoder that goes on from the same point; null if the library cannot make one.
  [[nodiscard]] virtual std::unique_ptr<Decoder> clone() { return nullptr; }
};

/// zlib decodes its own three encodings, so that every build reads them. libarchive decodes the rest.
[[nodiscard]] std::unique_ptr<Decoder> make_decoder(const Source& source, Encoding encoding);

}  // namespace shipscan::files
