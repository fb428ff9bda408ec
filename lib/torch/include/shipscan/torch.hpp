// Lets shipscan inspect and pack LibTorch's tensors, modules, optimizers and TorchScript modules. Include it in any one
// file of the program and link shipscan::torch. An inspection never copies or moves tensor data.
#pragma once

#include <torch/nn.h>
#include <torch/optim.h>

#include <initializer_list>
#include <shipscan/shipscan.hpp>
#include <type_traits>

namespace shipscan::detail {

bool register_torch(std::initializer_list<Anchor> types_to_describe) noexcept;

// What a torch::nn::AnyModule keeps a module with this forward() in.
template <typename Module, typename Result, typename... Arguments>
Anchor anchor_of_holder(Result (Module::* /*forward*/)(Arguments...)) {
  using Holder = torch::nn::AnyModuleHolder<Module, Arguments...>;
  static_assert(std::is_polymorphic_v<Holder>);  // Asking instantiates it, which a pointer alone does not.
  return anchor_of<Holder>();
}

// LibTorch has no debug info of its own, and there are classes that only it names: the optimizers' states, and the
// layers that it builds by itself. An anchor makes the compiler describe them in the user's file.
inline bool register_torch_types() noexcept {
  namespace nn = torch::nn;
  namespace optim = torch::optim;
  return register_torch({
      anchor_of<optim::AdagradOptions>(),
      anchor_of<optim::AdagradParamState>(),
      anchor_of<optim::AdamOptions>(),
      anchor_of<optim::AdamParamState>(),
      anchor_of<optim::AdamWOptions>(),
      anchor_of<optim::AdamWParamState>(),
      anchor_of<optim::LBFGSOptions>(),
      anchor_of<optim::LBFGSParamState>(),
      anchor_of<optim::RMSpropOptions>(),
      anchor_of<optim::RMSpropParamState>(),
      anchor_of<optim::SGDOptions>(),
      anchor_of<optim::SGDParamState>(),
      anchor_of<nn::SequentialImpl>(),
      anchor_of_holder(&nn::LayerNormImpl::forward),
      anchor_of_holder(&nn::LinearImpl::forward),
      anchor_of_holder(&nn::TransformerDecoderImpl::forward),
      anchor_of_holder(&nn::TransformerEncoderImpl::forward),
  });
}

inline const bool kTorchRegistered = register_torch_types();

}  // namespace shipscan::detail
