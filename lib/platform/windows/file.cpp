#include "platform/file.hpp"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <random>
#include <string>

#include "platform/windows/handle.hpp"

namespace shipscan::platform {
namespace {

std::uint64_t joined(DWORD high, DWORD low) { return (std::uint64_t{high} << 32U) | low; }

// With no right to read or write, which works on folders and on files that another program has open.
Handle open_to_ask(const std::filesystem::path& path, DWORD flags) {
  return own(CreateFileW(path.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                         OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr));
}

}  // namespace

FileStatus status_of(const std::filesystem::path& path, std::error_code& error) {
  error.clear();
  const Handle file = open_to_ask(path, 0);
  if (file && GetFileType(file.get()) != FILE_TYPE_DISK) return {};
  BY_HANDLE_FILE_INFORMATION facts{};
  if (!file || GetFileInformationByHandle(file.get(), &facts) == 0) {
    error = last_error();
    return {};
  }
  const bool folder = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return {folder, !folder, joined(facts.nFileSizeHigh, facts.nFileSizeLow),
          FileIdentity(facts.dwVolumeSerialNumber, joined(facts.nFileIndexHigh, facts.nFileIndexLow))};
}

// Other reparse points, such as OneDrive's, are ordinary files and folders.
bool is_link(const std::filesystem::directory_entry& entry) {
  const Handle file = open_to_ask(entry.path(), FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO tag{};
  return file && GetFileInformationByHandleEx(file.get(), FileAttributeTagInfo, &tag, sizeof tag) != 0 &&
         (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(tag.ReparseTag) != 0;
}

int open_to_read(const std::filesystem::path& file) {
  return _wopen(file.c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}

std::ptrdiff_t read_at(int descriptor, std::span<char> into, std::uint64_t offset) {
  if (_lseeki64(descriptor, static_cast<std::int64_t>(offset), SEEK_SET) < 0) return -1;
  return _read(descriptor, into.data(), static_cast<unsigned>(std::min<std::size_t>(into.size(), INT_MAX)));
}

void close_file(int descriptor) { _close(descriptor); }

// Each user has a temporary folder of their own.
std::filesystem::path make_scratch_folder() {
  std::random_device random;
  for (;;) {
    std::filesystem::path path = std::filesystem::temp_directory_path() / ("shipscan-" + std::to_string(random()));
    if (std::filesystem::create_directory(path)) return path;
  }
}

}  // namespace shipscan::platform
