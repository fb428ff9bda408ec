#include "host/memory_probe.hpp"

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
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

TEST(MemoryProbe, FindsWhatTheMemoryMapDoesNotShow) {
  constexpr std::size_t kSize = 16 << 20;
  constexpr std::size_t kPage = 4096;
  auto* buffer = static_cast<char*>(
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
  const auto address = reinterpret_cast<std::uintptr_t>(buffer);
  constexpr int kInstallGuard = 102;  // Since Linux 6.13.
  char* guarded = buffer + (kSize / 2) + (9 * kPage);
  if (madvise(guarded, kPage, kInstallGuard) != 0) mprotect(guarded, kPage, PROT_NONE);
  mprotect(buffer + (kSize / 4) + (9 * kPage), kPage, PROT_NONE);  // It stays in memory.
  const int empty = memfd_create("empty", MFD_CLOEXEC);
  void* past_the_end = mmap(nullptr, 1, PROT_READ, MAP_SHARED, empty, 0);

  host::MemoryProbe probe;
  for (std::size_t offset = 0; offset < kSize; offset += kPage) {
    const bool bad = offset == (kSize / 2) + (9 * kPage) || offset == (kSize / 4) + (9 * kPage);
    ASSERT_EQ(probe.readable(address + offset, kPage), !bad) << offset;
  }
  EXPECT_FALSE(probe.readable(reinterpret_cast<std::uintptr_t>(past_the_end), 1));
  munmap(past_the_end, 1);
  munmap(buffer, kSize);
  close(empty);
}

// Once much has been asked about, anonymous memory that is resident is taken as readable.
TEST(MemoryProbe, FindsOneBadPageLateInALargeHeap) {
  constexpr std::size_t kSize = 48 << 20;
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kGuarded = (24 << 20) + (9 * kPage);
  constexpr std::size_t kProtected = (32 << 20) + (9 * kPage);
  auto* buffer = static_cast<char*>(
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
  constexpr int kInstallGuard = 102;
  if (madvise(buffer + kGuarded, kPage, kInstallGuard) != 0) mprotect(buffer + kGuarded, kPage, PROT_NONE);
  mprotect(buffer + kProtected, kPage, PROT_NONE);

  host::MemoryProbe probe;
  for (std::size_t offset = 0; offset < kSize; offset += kPage) {
    const bool bad = offset == kGuarded || offset == kProtected;
    ASSERT_EQ(probe.readable(reinterpret_cast<std::uintptr_t>(buffer) + offset, kPage), !bad) << offset;
  }
  munmap(buffer, kSize);
}

// As an emulator does. This changes only the child process that the death test starts.
bool reject_signal_masks_unread() {
  std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, 0},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_rt_sigprocmask},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EINVAL},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog program{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST(MemoryProbeDeathTest, WorksWhereItsSystemCallTellsNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which has not tried the call yet.
  EXPECT_EXIT(_exit(reject_signal_masks_unread() && sees_the_edge() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace shipscan::test
