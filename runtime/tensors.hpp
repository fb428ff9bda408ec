// Tensors, as a Group's collectives take them.
#pragma once

#include <ATen/core/Tensor.h>

#include <shipscan/worker.hpp>

#include <cstdint>
#include <optional>

#include "runtime/group.hpp"

namespace shipscan::runtime {

/// The stream that LibTorch now queues its kernels on, or nothing for a tensor on the CPU.
[[nodiscard]] std::optional<Stream> stream_for(const at::Tensor& tensor, const Group& group);

[[nodiscard]] detail::Number number_for(const at::Tensor& tensor);

/// The tensor's own type, except that MPI has no half precision.
[[nodiscard]] at::ScalarType reduced_as(const at::Tensor& tensor);

[[nodiscard]] at::Tensor as_real(const at::Tensor& tensor);

/// For Call::layout.
[[nodiscard]] std::uint32_t add_to_layout(std::uint32_t layout, at::ScalarType dtype, at::IntArrayRef shape);

}  // namespace shipscan::runtime
