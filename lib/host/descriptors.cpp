#include "host/descriptors.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <limits>

#include "core/own_files.hpp"

namespace shipscan::host {
namespace {

int socket_option(int fd, int name) {
  int value = -1;
  socklen_t size = sizeof value;
  return getsockopt(fd, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

std::string_view kind_of_socket(int fd) {
  if (socket_option(fd, SO_DOMAIN) == AF_UNIX) return "a Unix socket";
  switch (socket_option(fd, SO_PROTOCOL)) {
    case IPPROTO_TCP:
      return "a TCP socket";
    case IPPROTO_UDP:
      return "a UDP socket";
    default:
      return "a socket";
  }
}

std::string_view kind_of_file(int fd, mode_t mode) {
  if (fd == STDIN_FILENO) return "standard input";
  if (fd == STDOUT_FILENO) return "standard output";
  if (fd == STDERR_FILENO) return "standard error";
  if (S_ISREG(mode)) return "a file";
  if (S_ISFIFO(mode)) return "a pipe";
  if (S_ISDIR(mode)) return "a directory";
  if (S_ISCHR(mode) || S_ISBLK(mode)) return "a device";
  return "an event source";
}

}  // namespace

std::optional<Descriptor> open_descriptor(std::int64_t number) {
  if (number < 0 || number > std::numeric_limits<int>::max()) return std::nullopt;
  const int fd = static_cast<int>(number);
  const auto lock = core::lock_own_files();
  struct stat status = {};
  if (fstat(fd, &status) != 0) return std::nullopt;
  if (S_ISSOCK(status.st_mode)) return Descriptor{true, kind_of_socket(fd)};
  return Descriptor{false, kind_of_file(fd, status.st_mode)};
}

}  // namespace shipscan::host
