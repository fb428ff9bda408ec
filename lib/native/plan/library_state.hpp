// Tests for handles whose value alone does not say if they travel: it depends on the library that this process has
// loaded. shipscan links none of these libraries, and calls none of their functions.
#pragma once

#include <cstdint>

namespace shipscan::native {

/// Whether a `hid_t` names something that the program has opened or created, and not one of HDF5's constants.
[[nodiscard]] bool is_hdf5_object(std::int64_t id);

/// Whether an OpenMP lock that starts with `word` is held, or is an entry in a table of its runtime.
[[nodiscard]] bool is_openmp_lock_bound(std::uint32_t word);

}  // namespace shipscan::native
