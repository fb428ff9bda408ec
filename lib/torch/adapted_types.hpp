// The LibTorch types that are read through their own interface. The rest of a module or an optimizer goes by plan.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/flat_hash_map.h>
#include <torch/optim/optimizer.h>
#include <torch/ordered_dict.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "native/plan/adapter.hpp"

namespace torch::nn {
class Module;
}  // namespace torch::nn

namespace shipscan::torch_adapter {

using TensorDict = torch::OrderedDict<std::string, at::Tensor>;
using ModuleDict = torch::OrderedDict<std::string, std::shared_ptr<torch::nn::Module>>;
using StateMap = ska::flat_hash_map<void*, std::unique_ptr<torch::optim::OptimizerParamState>>;

/// In the order of the rule's types.
enum class Adapted : std::uint8_t {
  tensor,
  tensor_base,
  tensor_dict,
  module_dict,
  state_map,
  script_module,
  script_object,
  script_value
};

// writer.cpp and reader.cpp
[[nodiscard]] std::unique_ptr<native::AdapterWriter> make_writer();
[[nodiscard]] std::unique_ptr<native::AdapterReader> make_reader();
void destroy(std::size_t type_index, void* object);

}  // namespace shipscan::torch_adapter
