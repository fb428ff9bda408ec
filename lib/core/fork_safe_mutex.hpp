#pragma once

#include <pthread.h>

#include <mutex>
#include <new>

namespace shipscan::core {

/// One process-wide mutex for each `Tag`, which a forked child finds unlocked, with what it guards intact.
/// Where one is taken inside another, the inner one must be used first: fork() then locks them in the same order.
template <typename Tag>
std::recursive_mutex& fork_safe_mutex() {
  static std::recursive_mutex mutex;
  // The child's thread has a new id, under which it could not unlock.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { new (&mutex) std::recursive_mutex; });
  return mutex;
}

}  // namespace shipscan::core
