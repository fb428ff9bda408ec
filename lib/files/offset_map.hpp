// Where each byte of some content is in its compressed form. It is learnt while the content is first decompressed, and
// an answer, once given, never changes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace shipscan::files {

class OffsetMap {
 public:
  explicit OffsetMap(std::uint64_t compressed_size);

  /// The next piece of content, and how many compressed bytes had been used once it was produced.
  void add(std::string_view piece, std::uint64_t used);
  void finish();

  [[nodiscard]] bool covers(std::uint64_t offset) const { return offset <= points_.back().content; }

  /// For an offset that is covered.
  [[nodiscard]] std::uint64_t at(std::uint64_t offset) const;

 private:
  struct Point {
    std::uint64_t content = 0;
    std::uint64_t compressed = 0;
  };
  struct Piece {
    std::uint64_t end;     // In the content.
    std::uint64_t weight;  // Of the block up to there.
  };

  void close_block();
  void note(Point point);

  std::uint64_t step_;
  std::vector<Point> points_{1};
  Point latest_;              // It is kept only if the next one is too far from the last that was.
  std::vector<Piece> block_;  // What has been produced since the decoder last used any input.
  std::uint64_t used_ = 0;
};

}  // namespace shipscan::files
