#include "files/source.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include "platform/file.hpp"

namespace shipscan::files {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

FileSource::FileSource(const std::filesystem::path& file, std::function<void(std::uint64_t)> reached)
    : reached_(std::move(reached)) {
  // Looked at before it is opened, since opening a pipe or a device can block or have effects.
  std::error_code error;
  const platform::FileStatus status = platform::status_of(file, error);
  if (error)
    throw Unreadable(error == std::errc::no_such_file_or_directory ? "no such file or folder" : error.message());
  if (!status.regular) throw Unsupported("a pipe or a device, not a regular file: save its content first");
  size_ = status.bytes;
  descriptor_ = platform::open_to_read(file);
  if (descriptor_ < 0) throw Unreadable("cannot be opened: " + last_error());
}

FileSource::~FileSource() { platform::close_file(descriptor_); }

void FileSource::copy(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const std::ptrdiff_t got = platform::read_at(descriptor_, into, offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw Unreadable("cannot be read: " + last_error());
    if (got == 0) throw Truncated("it shrank while it was being read");
    offset += static_cast<std::uint64_t>(got);
    into = into.subspan(static_cast<std::size_t>(got));
  }
}

void Source::require(std::uint64_t offset, std::uint64_t count) const {
  const std::uint64_t end = offset + count;
  if (end < offset || reach(end) < end) throw Truncated("it points past its own end");
}

void Source::read(std::uint64_t offset, std::span<char> into) const {
  require(offset, into.size());
  copy(offset, into);
}

std::string Source::head() const {
  constexpr std::uint64_t kHeadBytes = 512;
  return read(0, reach(kHeadBytes));
}

std::string Source::read(std::uint64_t offset, std::uint64_t count) const {
  require(offset, count);
  std::string bytes(count, '\0');
  copy(offset, bytes);
  return bytes;
}

}  // namespace shipscan::files
