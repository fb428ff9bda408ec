#include "files/libarchive/reader.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "files/names.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::libarchive {
namespace {

constexpr std::size_t kFirstRead = 4096;  // A tar header, which the data that is skipped follows.
constexpr std::size_t kLongestRead = 65'536;
constexpr std::size_t kHelping = 512;  // Small, so that used() is close to what has been decoded.

// A window larger than the decoder allows, a preset dictionary, a filter from a later version, or padding where the
// next zstd frame would start.
bool is_beyond_library(std::string_view cause) {
  constexpr std::array kWords{"memory", "allocate", "ictionary", "nsupported", "Invalid options", "Unknown frame"};
  return std::ranges::any_of(kWords, [cause](const char* word) { return cause.find(word) != std::string_view::npos; });
}

}  // namespace

Reader::Reader(const Source& source, std::string kind, std::string_view part)
    : source_(&source), kind_(std::move(kind)), part_(part), functions_(load()) {
  if (functions_ == nullptr) {
    throw Unsupported(kind_ + ", which needs libarchive: install it, or set SHIPSCAN_LIBARCHIVE to its path", kind_);
  }
  handle_ = functions_->read_new();
  if (handle_ == nullptr) throw std::bad_alloc();
}

// A warning says that libarchive would start a program to do the work.
void Reader::enable(int (*support)(archive*)) {
  if (support(handle_) == kOk) return;
  throw Unsupported(kind_ + ", which this machine's libarchive was built without: decompress it first", kind_);
}

archive_entry* Reader::next_entry() {
  archive_entry* entry = nullptr;
  const int status = functions_->read_next_header(handle_, &entry);
  check(status);
  return status == kEnd ? nullptr : entry;
}

std::string_view Reader::next_block() {
  const void* bytes = nullptr;
  std::size_t size = 0;
  std::int64_t offset = 0;
  const int status = functions_->read_data_block(handle_, &bytes, &size, &offset);
  check(status);
  return status == kEnd ? std::string_view() : std::string_view(static_cast<const char*>(bytes), size);
}

void Reader::check(int status) const {
  if (failure_) std::rethrow_exception(failure_);
  if (status == kOk || status == kEnd || status == kWarning) return;
  const char* words = functions_->error_string(handle_);
  const std::string cause = printable(words != nullptr ? words : "no cause is given");
  if (is_beyond_library(cause)) throw Unsupported(kind_ + ", in a way that cannot be read (" + cause + ")", kind_);
  if (met_end_) throw Truncated(std::string(part_) + " ends early");
  throw Damaged(std::string(part_) + " is invalid (" + cause + ")");
}

std::ptrdiff_t Reader::supply(archive* /*handle*/, void* self, const void** bytes) noexcept {
  Reader& reader = *static_cast<Reader*>(self);
  if (reader.failure_) return kFatal;
  try {
    if (reader.unused_.empty()) {
      const std::size_t wanted = std::clamp(2 * reader.buffer_.size(), kFirstRead, kLongestRead);
      reader.buffer_.resize(reader.source_->reach(reader.used_ + wanted) - reader.used_);
      reader.source_->read(reader.used_, reader.buffer_);
      reader.source_->note_progress(reader.used_);
      reader.unused_ = reader.buffer_;
    }
  } catch (...) {
    reader.failure_ = std::current_exception();
    return kFatal;
  }
  const std::string_view helping = reader.unused_.substr(0, kHelping);
  reader.unused_.remove_prefix(helping.size());
  reader.used_ += helping.size();
  reader.met_end_ = helping.empty();
  *bytes = helping.data();
  return static_cast<std::ptrdiff_t>(helping.size());
}

std::int64_t Reader::skip(archive* /*handle*/, void* self, std::int64_t count) noexcept {
  Reader& reader = *static_cast<Reader*>(self);
  try {
    const std::uint64_t target = reader.used_ + static_cast<std::uint64_t>(count);
    reader.source_->expect(target);
    const std::uint64_t skipped = reader.source_->reach(target) - reader.used_;
    if (skipped > reader.unused_.size()) reader.buffer_.clear();
    reader.unused_.remove_prefix(std::min<std::uint64_t>(skipped, reader.unused_.size()));
    reader.used_ += skipped;
    return static_cast<std::int64_t>(skipped);
  } catch (...) {
    reader.failure_ = std::current_exception();
    return 0;  // libarchive takes a negative result for a count. After this one it reads instead, and that fails.
  }
}

}  // namespace shipscan::files::libarchive
