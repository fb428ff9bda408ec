// Eigen frees a matrix in a way that depends on its version and on the compiler's flags, which no debug info shows. So
// a file that ships something hands Eigen's own allocator over, if it has included Eigen anywhere.
#pragma once

#include <cstddef>

namespace Eigen {
template <class T>
class aligned_allocator;
}  // namespace Eigen

namespace shipscan::detail {

void use_eigen_allocator(void* (*allocate)(std::size_t size), void (*release)(void* memory));

// It depends on the root's type, so that the question is put off until the end of the file.
template <typename Root>
struct EigenByte {
  char byte;
};

template <typename Root>
void look_for_eigen() {
  using Byte = EigenByte<Root>;
  using Allocator = Eigen::aligned_allocator<Byte>;
  if constexpr (requires { sizeof(Allocator); }) {
    use_eigen_allocator([](std::size_t size) -> void* { return Allocator().allocate(size); },
                        [](void* memory) { Allocator().deallocate(static_cast<Byte*>(memory), 0); });
  }
}

}  // namespace shipscan::detail
