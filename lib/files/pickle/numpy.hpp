// How NumPy and joblib pickle arrays.
#pragma once

#include <cstdint>
#include <string_view>

#include "files/pickle/array.hpp"
#include "files/pickle/graph.hpp"

namespace shipscan::files::pickle {

/// The name of the array's class; empty if `id` is no array.
[[nodiscard]] std::string_view numpy_type(const Graph& graph, ValueId id);

[[nodiscard]] Array numpy_array(const Graph& graph, ValueId id);

[[nodiscard]] bool is_numpy_scalar(const Graph& graph, ValueId id);
[[nodiscard]] bool is_joblib_array(const Graph& graph, ValueId id);

/// Before 0.10, joblib put each array into a file of its own, beside the pickle.
[[nodiscard]] bool is_old_joblib_array(const Graph& graph, ValueId id);

/// What follows a joblib array's opcodes.
struct JoblibLayout {
  bool pickled = false;
  bool padded = false;
  std::uint64_t bytes = 0;
};

/// Throws Damaged if that cannot be told.
[[nodiscard]] JoblibLayout joblib_layout(const Graph& graph, ValueId wrapper);

}  // namespace shipscan::files::pickle
