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
  // A cluster's TMPDIR may be missing on this node, and a read-only container can write only in /dev/shm.
  std::error_code error;
  for (const std::filesystem::path& folder : {std::filesystem::temp_directory_path(error), {"/tmp"}, {"/dev/shm"}}) {
    if (folder.empty()) continue;
    std::string path = std::filesystem::absolute(folder) / "shipscan-XXXXXX";
    if (mkdtemp(path.data()) != nullptr) return path;
    if (!error) error.assign(errno, std::generic_category());
  }
  throw std::system_error(error, "cannot make a temporary folder; set TMPDIR");
}

}  // namespace shipscan::platform
