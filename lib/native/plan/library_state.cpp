#include "native/plan/library_state.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

// The predefined datatype, property list class and property list that HDF5 makes last. A weak reference finds them in
// a static HDF5 too, and is null without one.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] extern std::int64_t H5T_STD_REF_g;
[[gnu::weak]] extern std::int64_t H5T_STD_REF_DSETREG_g;  // The last before HDF5 1.12.
[[gnu::weak]] extern std::int64_t H5P_CLS_REFERENCE_ACCESS_ID_g;
[[gnu::weak]] extern std::int64_t H5P_LST_REFERENCE_ACCESS_ID_g;
}
// NOLINTEND(readability-identifier-naming)

namespace shipscan::native {
namespace {

const void* library_defining(const char* symbol) {
  const void* address = dlsym(RTLD_DEFAULT, symbol);
  if (address == nullptr) dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  Dl_info info{};
  return address != nullptr && dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

// Neither the compiler nor the file's name tells: conda installs LLVM's runtime as libgomp.so.1.
bool locks_come_from_llvm() {
  const void* runtime = library_defining("omp_init_lock");
  return runtime != nullptr && runtime == library_defining("__kmpc_init_lock");
}

}  // namespace

// An id is its kind, in the top byte, and a serial number. HDF5 numbers its predefined objects first and in a fixed
// order, so they have the same ids in every process. Kind 0 has H5P_DEFAULT, H5S_ALL and the like.
bool is_hdf5_object(std::int64_t id) {
  const auto kind_of = [](std::int64_t value) { return static_cast<std::uint64_t>(value) >> 56U; };
  if (id < 0 || kind_of(id) == 0) return false;
  const std::array<const std::int64_t*, 4> last_predefined{
      &H5T_STD_REF_g, &H5T_STD_REF_DSETREG_g, &H5P_CLS_REFERENCE_ACCESS_ID_g, &H5P_LST_REFERENCE_ACCESS_ID_g};
  return std::ranges::none_of(last_predefined, [&](const std::int64_t* last) {
    return last != nullptr && kind_of(*last) == kind_of(id) && id <= *last;
  });
}

// GCC's runtime keeps the whole lock in place, and a free one is 0. LLVM's keeps an index there, and the first is 0
// too.
bool is_openmp_lock_bound(std::uint32_t word) {
  static const bool indexed = locks_come_from_llvm();
  return word != 0 || indexed;
}

}  // namespace shipscan::native
