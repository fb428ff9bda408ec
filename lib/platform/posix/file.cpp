#include "platform/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace shipscan::platform {

FileStatus status_of(const std::filesystem::path& path, std::error_code& error) {
  struct stat status{};
  error.assign(stat(path.c_str(), &status) == 0 ? 0 : errno, std::generic_category());
  return {S_ISDIR(status.st_mode), S_ISREG(status.st_mode), static_cast<std::uint64_t>(status.st_size),
          FileIdentity(status.st_dev, status.st_ino)};
}

bool is_link(const std::filesystem::directory_entry& entry) {
  std::error_code gone;
  return entry.is_symlink(gone);
}

int open_to_read(const std::filesystem::path& file) { return open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

std::ptrdiff_t read_at(int descriptor, std::span<char> into, std::uint64_t offset) {
  return pread(descriptor, into.data(), into.size(), static_cast<off_t>(offset));
}

void close_file(int descriptor) { close(descriptor); }

std::filesystem::path make_scratch_folder() {
  std::string path = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "shipscan-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return path;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot make the folder " + path);
}

}  // namespace shipscan::platform
