#include "host/stack.hpp"

#include <pthread.h>

#include <cstddef>

#include "core/own_files.hpp"

namespace shipscan::host {
namespace {

Stack find_stack() {
  const auto lock = core::lock_own_files();  // For the main thread, glibc reads the memory map.
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* begin = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &begin, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(begin), reinterpret_cast<std::uintptr_t>(begin) + size};
}

}  // namespace

Stack stack_around(std::uintptr_t frame) {
  thread_local const Stack stack = find_stack();
  return stack.begin <= frame && frame < stack.end ? stack : Stack{};
}

}  // namespace shipscan::host
