// The C++ types that hold a TorchScript value.
#pragma once

#include <ATen/core/ivalue.h>

#include "host/memory_probe.hpp"
#include "torch/adapted_types.hpp"

namespace shipscan::torch_adapter::script {

/// Whether what the holder points to can be read.
[[nodiscard]] bool is_live(Adapted type, const void* holder, host::MemoryProbe& memory);

/// None for a default-constructed module.
[[nodiscard]] c10::IValue value_in(Adapted type, const void* holder);

void construct(Adapted type, void* holder);
void assign(Adapted type, void* holder, const c10::IValue& value);

}  // namespace shipscan::torch_adapter::script
