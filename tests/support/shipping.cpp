#include "support/shipping.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string_view>

namespace shipscan::test {
namespace {

constexpr std::string_view kReceive = "--receive";

std::uintptr_t landmark() { return reinterpret_cast<std::uintptr_t>(&receive_elsewhere); }

std::string contents_of(int fd) {
  std::string bytes(static_cast<std::size_t>(lseek(fd, 0, SEEK_END)), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(fd, bytes.data() + done, bytes.size() - done, static_cast<off_t>(done));
    if (count <= 0) throw std::runtime_error("cannot read the file");
    done += static_cast<std::size_t>(count);
  }
  return bytes;
}

void write_all(int fd, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count <= 0) throw std::runtime_error("cannot write the file");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

// The payload is on standard input, and the answer goes to standard output.
int be_the_receiver(std::uintptr_t distance) {
  const auto receive = reinterpret_cast<Receive>(landmark() + distance);  // NOLINT(performance-no-int-to-ptr)
  std::string answer;
  try {
    const std::string payload = contents_of(STDIN_FILENO);
    answer = receive(std::as_bytes(std::span(payload)));
  } catch (const std::exception& error) {
    answer = std::string("threw: ") + error.what();
  }
  write_all(STDOUT_FILENO, std::as_bytes(std::span(answer)));
  return 0;
}

}  // namespace

std::string receive_elsewhere(Receive receive, std::span<const std::byte> payload) {
  const int input = memfd_create("payload", MFD_CLOEXEC);
  const int output = memfd_create("answer", MFD_CLOEXEC);
  write_all(input, payload);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  std::string program = "/proc/self/exe";
  std::string flag(kReceive);
  std::string distance = std::to_string(reinterpret_cast<std::uintptr_t>(receive) - landmark());
  const std::array<char*, 4> arguments{program.data(), flag.data(), distance.data(), nullptr};
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ) == 0)
    waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  EXPECT_EQ(status, 0) << "the receiver failed";
  std::string answer = contents_of(output);
  close(input);
  close(output);
  return answer;
}

}  // namespace shipscan::test

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == shipscan::test::kReceive) return shipscan::test::be_the_receiver(std::stoull(argv[2]));
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
