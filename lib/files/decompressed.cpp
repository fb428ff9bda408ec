#include "files/decompressed.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::size_t kPageBytes = 16'384;
constexpr std::size_t kKeptPages = 1024;

// Of a long skip, only the ends are kept. A zip archive is skipped to reach its directory, and its pickle is at its
// start.
constexpr std::uint64_t kKeptAtEachEnd = kKeptPages / 4;

// The pieces in which the map is learnt. Small files get small ones; in large files they would cost time.
constexpr std::size_t kFinePiece = 512;
constexpr std::size_t kCoarsePiece = 4096;
constexpr std::uint64_t kFinelyMapped = 4'000'000;

// A reader that goes back and forth between a few places has a follower for each, and none has to start again.
constexpr std::size_t kMostFollowers = 3;
constexpr std::size_t kMostCheckpoints = 256;

}  // namespace

Decompressed::Decompressed(const Source& whole, Range range, Encoding encoding)
    : Source(&whole),
      packed_(whole, range),
      encoding_(encoding),
      lead_{make_decoder(packed_, encoding)},
      map_(range.size()) {}

std::uint64_t Decompressed::reach(std::uint64_t offset) const {
  while (known_ < offset && lead_.decoder) advance();
  return std::min(offset, known_);
}

void Decompressed::expect(std::uint64_t offset) const {
  if (offset <= known_) return;
  budget().expect_bytes(offset - known_);
  if (lead_.decoder && !lead_.decoder->may_produce(offset - known_)) throw Truncated("its compressed data ends early");
}

std::uint64_t Decompressed::place(std::uint64_t offset) const {
  while (!map_.covers(offset) && lead_.decoder) advance();
  return packed_.place(map_.at(std::min(offset, known_)));
}

void Decompressed::copy(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const std::size_t count = page_at(offset / kPageBytes).copy(into.data(), into.size(), offset % kPageBytes);
    offset += count;
    into = into.subspan(count);
  }
}

// A decoder that has failed cannot go on, and a caller may try again.
void Decompressed::advance() const {
  if (failure_) std::rethrow_exception(failure_);
  try {
    decode_new_page();
  } catch (const Unreadable&) {
    failure_ = std::current_exception();
    throw;
  }
}

void Decompressed::decode_new_page() const {
  const std::size_t piece = known_ < kFinelyMapped ? kFinePiece : kCoarsePiece;
  page_.resize(kPageBytes);
  std::size_t size = 0;
  for (std::size_t got = piece; got == piece && size < kPageBytes; size += got) {
    got = lead_.decoder->produce(std::span(page_).subspan(size, piece));
    map_.add(std::string_view(page_).substr(size, got), lead_.decoder->used());
  }
  page_.resize(size);
  budget().spend_bytes(size);
  known_ += size;
  keep_page(lead_.page++);
  if (size < kPageBytes) {
    map_.finish();
    lead_.decoder.reset();
  } else if (lead_.page % checkpoint_pages_ == 0) {
    keep_checkpoint();
  }
}

void Decompressed::keep_checkpoint() const {
  if (std::unique_ptr<Decoder> clone = lead_.decoder->clone()) checkpoints_.push_back({std::move(clone), lead_.page});
  if (checkpoints_.size() < kMostCheckpoints) return;
  checkpoint_pages_ *= 2;
  std::erase_if(checkpoints_, [this](const Cursor& each) { return each.page % checkpoint_pages_ != 0; });
}

// The nearest of the followers, the checkpoints and the start.
Decompressed::Cursor Decompressed::take_cursor_before(std::uint64_t page) const {
  const auto later = std::ranges::upper_bound(checkpoints_, page, {}, &Cursor::page);
  const std::uint64_t checkpoint = later == checkpoints_.begin() ? 0 : (later - 1)->page;
  // The distance to a follower that is past the page wraps around.
  const auto follower =
      std::ranges::min_element(followers_, {}, [page](const Cursor& each) { return page - each.page; });
  if (follower != followers_.end() && follower->page >= checkpoint && follower->page <= page) {
    Cursor cursor = std::move(*follower);
    followers_.erase(follower);
    return cursor;
  }
  if (followers_.size() == kMostFollowers) followers_.erase(followers_.begin());
  return {checkpoint == 0 ? make_decoder(packed_, encoding_) : (later - 1)->decoder->clone(), checkpoint};
}

// For a page that the lead has passed.
const std::string& Decompressed::page_at(std::uint64_t page) const {
  if (const auto kept = pages_.find(page); kept != pages_.end()) return kept->second;
  Cursor cursor = take_cursor_before(page);
  for (const std::uint64_t first = cursor.page; cursor.page <= page; ++cursor.page) {
    page_.resize(std::min<std::uint64_t>(kPageBytes, known_ - (cursor.page * kPageBytes)));
    budget().spend_bytes(page_.size());
    if (cursor.decoder->produce(page_) < page_.size()) throw Truncated("it shrank while it was being read");
    if (std::min(cursor.page - first, page - cursor.page) < kKeptAtEachEnd) keep_page(cursor.page);
  }
  followers_.push_back(std::move(cursor));
  return pages_.at(page);
}

void Decompressed::keep_page(std::uint64_t page) const {
  const auto [kept, added] = pages_.try_emplace(page);
  if (!added) return;
  kept->second.swap(page_);
  page_order_.push_back(page);
  if (page_order_.size() <= kKeptPages) return;
  page_ = std::move(pages_.extract(page_order_.front()).mapped());
  page_order_.pop_front();
}

}  // namespace shipscan::files
