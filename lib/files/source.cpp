#include "files/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace shipscan::files {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

FileSource::FileSource(const std::filesystem::path& file, std::function<void(std::uint64_t)> reached)
    : reached_(std::move(reached)) {
  // Looked at before it is opened, since opening a pipe or a device can block or have effects.
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) throw Unreadable(errno == ENOENT ? "no such file or folder" : last_error());
  if (!S_ISREG(status.st_mode)) throw Unsupported("a pipe or a device, not a regular file: save its content first");
  size_ = static_cast<std::uint64_t>(status.st_size);
  descriptor_ = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor_ < 0) throw Unreadable("cannot be opened: " + last_error());
}

FileSource::~FileSource() { close(descriptor_); }

void FileSource::copy(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t got = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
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
