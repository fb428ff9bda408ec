// The same xxHash, compiled for AVX2. It includes nothing else, so that no shared function gets those instructions.
#include <cstddef>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace shipscan::abi {

void add_with_avx2(void* state, const void* bytes, std::size_t size) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), bytes, size);
}

}  // namespace shipscan::abi
