// What the debug info says of nvcc's extended lambdas. In host code, nvcc replaces each with a wrapper class whose
// members f1, f2, ... are the captures that a kernel gets, and whose template arguments hold a tag that names the
// enclosing function. `nvcc --keep` shows the wrappers' source.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "native/dwarf/die.hpp"
#include "native/dwarf/layout.hpp"

namespace shipscan::dwarf {

[[nodiscard]] bool is_device_lambda(const Die& type);
[[nodiscard]] bool is_host_device_lambda(const Die& type);

/// "lambda at train.cu:12", or "__device__ lambda in Trainer::step".
[[nodiscard]] std::string nvcc_lambda_name(const Die& wrapper);

/// f1, f2, ... A captured array has the array's type.
[[nodiscard]] std::vector<Part> kernel_captures(const Die& wrapper);

/// Whether two types of one unit are equal but for typedefs, which a wrapper's template arguments lose, and qualifiers.
[[nodiscard]] bool is_same_type(Die a, Die b);

/// The closure that a `__host__ __device__` wrapper calls on the host. Null if it is not described.
[[nodiscard]] Die host_closure(const Die& wrapper);

/// The function that the lambda is written in. Null if that is not sure.
[[nodiscard]] Die function_around(const Die& wrapper);

/// Whether a capture of this type can only be `this`.
[[nodiscard]] bool is_captured_this(const Die& wrapper, const Die& capture);

/// The addresses, in the file of `module`, of the static function pointers through which a `__host__ __device__`
/// wrapper calls, copies and deletes its closure. They are sorted.
[[nodiscard]] std::vector<std::uint64_t> dispatch_pointers(Module& module, const Die& wrapper);

}  // namespace shipscan::dwarf
