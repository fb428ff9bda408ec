// Lets shipscan::inspect read LibTorch's tensors, modules and optimizers. Include it in any one file of the program
// and link shipscan::torch. Tensor data is never read, copied or moved.
#pragma once

#include <torch/nn/module.h>
#include <torch/optim.h>

#include <initializer_list>
#include <shipscan/shipscan.hpp>

namespace shipscan::detail {

bool register_torch(std::initializer_list<Anchor> types_to_describe) noexcept;

// LibTorch has no debug info of its own, and only it names the optimizers' states. An anchor makes the compiler
// describe them in the user's file.
template <typename... Types>
bool register_torch_with() noexcept {
  return register_torch({anchor_of<Types>()...});
}

inline const bool kTorchRegistered =
    register_torch_with<torch::optim::AdagradOptions, torch::optim::AdagradParamState, torch::optim::AdamOptions,
                        torch::optim::AdamParamState, torch::optim::AdamWOptions, torch::optim::AdamWParamState,
                        torch::optim::LBFGSOptions, torch::optim::LBFGSParamState, torch::optim::RMSpropOptions,
                        torch::optim::RMSpropParamState, torch::optim::SGDOptions, torch::optim::SGDParamState>();

}  // namespace shipscan::detail
