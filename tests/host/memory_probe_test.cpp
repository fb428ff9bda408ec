#include "host/memory_probe.hpp"

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "support/resources.hpp"

namespace shipscan::test {
namespace {

std::uintptr_t edge() { return reinterpret_cast<std::uintptr_t>(unreadable<char>()); }

bool sees_the_edge() {
  host::MemoryProbe probe;
  return probe.readable(edge() - 8, 8) && !probe.readable(edge() - 8, 9) && !probe.readable(0, 1) &&
         !probe.readable(edge() - 8, SIZE_MAX);
}

TEST(MemoryProbe, FindsWhereReadableMemoryEnds) { EXPECT_TRUE(sees_the_edge()); }

TEST(MemoryProbe, FindsAHoleInABuffer) {
  constexpr std::size_t kSize = 1 << 20;
  auto* buffer = static_cast<char*>(mmap(nullptr, kSize, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto address = reinterpret_cast<std::uintptr_t>(buffer);
  EXPECT_TRUE(host::MemoryProbe().present(address + 1, kSize - 1));
  munmap(buffer + (kSize / 2), kSize / 4);
  EXPECT_FALSE(host::MemoryProbe().present(address + 1, kSize - 1));
  munmap(buffer, kSize);
}

// As older container runtimes do. This restricts only the child process that the death test starts.
bool forbid_process_vm_readv() {
  std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, 0},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_process_vm_readv},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog program{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 &&
         process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0) == -1 && errno == EPERM;
}

TEST(MemoryProbeDeathTest, WorksInASandboxThatForbidsItsSystemCall) {
  EXPECT_EXIT(_exit(forbid_process_vm_readv() && sees_the_edge() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace shipscan::test
