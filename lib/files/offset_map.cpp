#include "files/offset_map.hpp"

#include <algorithm>
#include <cstddef>

namespace shipscan::files {
namespace {

// With these, the map of the largest file takes some 20 MB.
constexpr std::uint64_t kMostSteps = 500'000;
constexpr std::uint64_t kShortestStep = 16;
constexpr std::uint64_t kLongestStretch = 1'000'000;
constexpr std::size_t kMostPiecesInBlock = 16'384;

// A decoder does not tell how a block's cost is spread over its content, and in bzip2 one block can hold megabytes of
// zeros beside noise. A byte that repeats the one a number's width before it is taken to be almost free.
std::uint64_t weight_of(std::string_view piece) {
  constexpr std::size_t kWidth = 8;
  std::uint32_t changes = 0;
  for (std::size_t i = kWidth; i < piece.size(); ++i) changes += piece[i] != piece[i - kWidth] ? 1U : 0U;
  return changes + 1;
}

}  // namespace

OffsetMap::OffsetMap(std::uint64_t compressed_size) : step_(std::max(kShortestStep, compressed_size / kMostSteps)) {}

void OffsetMap::add(std::string_view piece, std::uint64_t used) {
  if (piece.empty()) return;
  if (used != used_ || block_.size() == kMostPiecesInBlock) close_block();
  used_ = used;
  const Piece before = block_.empty() ? Piece{latest_.content, 0} : block_.back();
  block_.push_back({before.end + piece.size(), before.weight + weight_of(piece)});
}

void OffsetMap::close_block() {
  const std::uint64_t start = latest_.compressed;
  for (const Piece& piece : block_) {
    const double share = static_cast<double>(piece.weight) / static_cast<double>(block_.back().weight);
    note({piece.end, start + static_cast<std::uint64_t>(share * static_cast<double>(used_ - start))});
  }
  block_.clear();
}

void OffsetMap::note(Point point) {
  const Point& kept = points_.back();
  const bool distant = point.compressed - kept.compressed > step_ || point.content - kept.content > kLongestStretch;
  if (distant && latest_.content > kept.content) points_.push_back(latest_);
  latest_ = point;
}

void OffsetMap::finish() {
  close_block();
  if (latest_.content > points_.back().content) points_.push_back(latest_);
}

std::uint64_t OffsetMap::at(std::uint64_t offset) const {
  const auto after = std::ranges::lower_bound(points_, offset, {}, &Point::content);
  if (after->content == offset) return after->compressed;
  const Point& before = *(after - 1);
  return before.compressed +
         ((after->compressed - before.compressed) * (offset - before.content) / (after->content - before.content));
}

}  // namespace shipscan::files
