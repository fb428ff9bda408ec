#include "native/abi/allocation.hpp"

#include <shipscan/detail/eigen.hpp>

#include <atomic>
#include <cstdlib>
#include <stdexcept>

namespace shipscan {
namespace {

std::atomic<void* (*)(std::size_t)> eigen_allocate = nullptr;
std::atomic<void (*)(void*)> eigen_release = nullptr;

}  // namespace

void detail::use_eigen_allocator(void* (*allocate)(std::size_t size), void (*release)(void* memory)) {
  // The latest caller's: an earlier one may have been in a library that is no longer loaded.
  eigen_release = release;
  eigen_allocate = allocate;
}

bool abi::can_allocate(Allocator allocator) {
  return allocator != Allocator::eigen || eigen_allocate.load() != nullptr;
}

abi::Address abi::allocate_with(Allocator allocator, std::size_t size, std::size_t alignment) {
  if (allocator == Allocator::standard) return allocate(size, alignment);
  if (!can_allocate(allocator)) {
    throw std::logic_error(
        "shipscan: the payload holds an Eigen matrix; include <Eigen/Core> where unpack() is called");
  }
  void* memory = allocator == Allocator::eigen ? eigen_allocate.load()(size) : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return address_of(memory);
}

void abi::release_with(Allocator allocator, Address memory, std::size_t alignment) {
  if (allocator == Allocator::standard) return release(memory, alignment);
  if (allocator == Allocator::malloc) return std::free(storage_at(memory));
  if (can_allocate(allocator)) eigen_release.load()(storage_at(memory));
}

}  // namespace shipscan
