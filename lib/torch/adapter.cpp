// Modules and optimizers go by plan, like any class. The adapter reads the two containers that give their tensors
// names: a module's OrderedDicts, and an optimizer's map from parameter to state. TorchScript is in torchscript/.
#include "native/plan/adapter.hpp"

#include <algorithm>
#include <deque>
#include <initializer_list>
#include <map>
#include <memory>
#include <shipscan/detail/anchor.hpp>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/path.hpp"
#include "native/plan/wire.hpp"
#include "native/walk/problems.hpp"
#include "torch/adapted_types.hpp"
#include "torch/tensor_format.hpp"
#include "torch/tensors.hpp"
#include "torch/torchscript/holders.hpp"
#include "torch/torchscript/values.hpp"

namespace shipscan::torch_adapter {
namespace {

using native::AdaptedPart;
using native::AdaptedValue;
using native::AdapterTools;
using Parts = std::vector<AdaptedPart>;

class TorchAdapter : public native::Adapter {
 public:
  Parts visit(const AdaptedValue& value, const AdapterTools& tools) override {
    switch (static_cast<Adapted>(value.type_index)) {
      case Adapted::tensor_dict:
        return entries_of<TensorDict>(value, tools);
      case Adapted::module_dict:
        return entries_of<ModuleDict>(value, tools);
      case Adapted::state_map:
        return states_of(value, tools);
      case Adapted::script_module:
      case Adapted::script_object:
      case Adapted::script_value:
        record_script(static_cast<Adapted>(value.type_index), value.object, tools);
        return {};
      default:
        return tensor(value, tools);
    }
  }

  bool finish_pass(core::Recorder& recorder) override {
    tensors_.report_oversized_views(recorder);
    tensors_ = {};
    scripts_.finish_pass();
    const auto named = [this](const void* identity) { return parameters_.contains(identity); };
    const bool again = std::ranges::any_of(met_nameless_, named);
    met_nameless_.clear();
    return again;
  }

 private:
  struct Parameter {
    std::string name;  // As named_parameters() of the outermost module gives it.
    std::size_t order;
    const void* entry;
  };

  Parts tensor(const AdaptedValue& value, const AdapterTools& tools) {
    // An optimizer that comes before its model must not be charged for the model's parameters.
    const void* identity = identity_of(value.object);
    if (tools.recorder->below_library() && !tensors_.has(identity)) {
      const auto parameter = parameters_.find(identity);
      if (parameter == parameters_.end()) {
        met_nameless_.insert(identity);
      } else if (parameter->second.entry != value.object) {
        tools.recorder->add_bytes(sizeof(Number));
        return {};
      }
    }
    const void* gradient = tensors_.record(value.object, tools);
    return gradient != nullptr ? Parts{{value.plan, gradient, &edge_named("grad")}} : Parts{};
  }

  void record_script(Adapted type, const void* holder, const AdapterTools& tools) {
    core::Recorder& recorder = *tools.recorder;
    if (!script::is_live(type, holder, *tools.memory)) {
      return recorder.report(native::problems::dangling("not a live TorchScript value"));
    }
    scripts_.record(script::value_in(type, holder), recorder, [&](const at::Tensor& found, const std::string& name) {
      const at::Tensor& tensor = script_tensors_.emplace_back(found);
      if (!name.empty()) note_name(tensor, name);
      const std::size_t depth = recorder.depth();
      for (const void* next = &tensor; (next = tensors_.record(next, tools)) != nullptr;) {
        recorder.enter(edge_named("grad"), tensor_type_);
      }
      while (recorder.depth() > depth) recorder.leave();
    });
  }

  void note_name(const at::Tensor& tensor, const std::string& name) {
    if (tensor.defined()) parameters_.try_emplace(identity_of(&tensor), Parameter{name, parameters_.size(), &tensor});
  }

  void note_name(const std::shared_ptr<torch::nn::Module>& module, const std::string& name) {
    prefixes_.try_emplace(module.get(), name + ".");
  }

  template <typename Dict>
  Parts entries_of(const AdaptedValue& value, const AdapterTools& tools) {
    const Dict& dict = *static_cast<const Dict*>(value.object);
    const std::size_t bytes = dict.size() * sizeof(typename Dict::Item);
    if (!tools.memory->readable(abi::address_of(dict.items().data()), bytes)) {
      tools.recorder->report(native::problems::dangling("not a live container"));
      return {};
    }
    tools.recorder->add_bytes((2 * native::wire::kLength) + dict.key_description().size());
    const std::string prefix = prefixes_[value.holder];
    Parts parts;
    for (const auto& item : dict) {
      const std::string& key = item.key();
      note_name(item.value(), prefix + key);
      const bool shown = core::looks_like_name("layer." + key);
      const core::Edge& edge = edge_named(shown ? key : core::element_segment(parts.size(), ""));
      parts.push_back({&value.arguments[1]->get(), &item.value(), &edge, {}, native::wire::kLength + key.size()});
    }
    return parts;
  }

  Parts states_of(const AdaptedValue& value, const AdapterTools& tools) {
    // The map is ordered by address, which differs from run to run.
    std::vector<std::tuple<std::size_t, const void*, std::string_view>> states;
    for (const auto& [identity, state] : *static_cast<const StateMap*>(value.object)) {
      const auto parameter = parameters_.find(identity);
      if (parameter != parameters_.end()) {
        states.emplace_back(parameter->second.order, &state, parameter->second.name);
      } else {
        states.emplace_back(SIZE_MAX, &state, "");
        met_nameless_.insert(identity);
      }
    }
    std::ranges::sort(states);

    tools.recorder->add_bytes(native::wire::kLength);
    Parts parts;
    for (const auto& [order, state, name] : states) {
      parts.push_back({&value.arguments[1]->get(), state, &edge_named(std::string(core::kAnyElement)),
                       core::Element{parts.size(), name, !name.empty()}, sizeof(Number)});
    }
    return parts;
  }

  const core::Edge& edge_named(const std::string& name) {
    return edges_.try_emplace(name, core::Edge{name}).first->second;
  }

  Tensors tensors_;
  std::unordered_set<const void*> met_nameless_;

  // These outlast a pass, so that the next one knows the names from the start.
  std::unordered_map<const void*, Parameter> parameters_;
  std::unordered_map<const void*, std::string> prefixes_;  // By module.
  std::map<std::string, core::Edge> edges_;
  core::Type tensor_type_{.name = "at::Tensor", .library = true};
  script::Values scripts_;
  std::deque<at::Tensor> script_tensors_;  // Some are temporaries, whose addresses must not be used again.
};

}  // namespace
}  // namespace shipscan::torch_adapter

namespace shipscan::detail {

// Declared in <shipscan/torch.hpp>, which is not included here because it takes long to compile.
// NOLINTNEXTLINE(misc-use-internal-linkage,bugprone-exception-escape)
bool register_torch(std::initializer_list<Anchor> /*types_to_describe*/) noexcept {
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): with no memory before main(), nothing else would start
  static const auto* const rule = new native::AdapterRule{
      .types = {"at::Tensor", "at::TensorBase", "torch::OrderedDict<std::string, at::Tensor>",
                "torch::OrderedDict<std::string, std::shared_ptr<torch::nn::Module>>",
                "ska::flat_hash_map<void*, std::unique_ptr<torch::optim::OptimizerParamState>", "torch::jit::Module",
                "torch::jit::Object", "c10::IValue"},
      .open_members = {{"torch::nn::Module", "parameters_", ""},
                       {"torch::nn::Module", "buffers_", ""},
                       {"torch::nn::Module", "children_", ""},
                       {"torch::nn::ModuleHolder", "impl_", ""},
                       {"torch::optim::Optimizer", "state_", "state"},
                       {"torch::data::Example", "data", "data"},
                       {"torch::data::Example", "target", "target"}},
      .make = []() -> std::unique_ptr<native::Adapter> { return std::make_unique<torch_adapter::TorchAdapter>(); },
      .make_writer = &torch_adapter::make_writer,
      .make_reader = &torch_adapter::make_reader,
      .destroy = &torch_adapter::destroy};
  native::register_adapter(*rule);
  return true;
}

}  // namespace shipscan::detail
