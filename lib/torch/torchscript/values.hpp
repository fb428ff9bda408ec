// Records TorchScript values: modules, with their code and attributes, and what else an IValue holds.
#pragma once

#include <ATen/core/ivalue.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/labels.hpp"
#include "core/recorder.hpp"
#include "torch/torchscript/decoder.hpp"
#include "torch/torchscript/encoder.hpp"

namespace shipscan::torch_adapter::script {

/// The values of one inspection.
class Values : private Listener {
 public:
  /// Records a tensor as the current value. `name` is what named_parameters() would call it, or empty.
  using RecordTensor = std::function<void(const at::Tensor& tensor, const std::string& name)>;

  void record(const c10::IValue& value, core::Recorder& recorder, const RecordTensor& record_tensor);
  void finish_pass() { pass_.reset(); }

 private:
  struct Pass {
    Encoder encoder{};
    std::optional<Decoder> trial{std::in_place};  // Until the first refusal, which leaves a gap in the encoding.
    std::unordered_map<Number, core::RowId> rows{};
  };

  void enter_attribute(const std::string& name, std::size_t slot, const c10::IValue& value) override;
  void enter_element(std::size_t position, const c10::IValue& value) override;
  void enter_code() override;
  void leave() override;
  void add_bytes(std::uint64_t bytes) override { recorder_->add_bytes(bytes); }
  void add_tensor(const at::Tensor& tensor) override;
  void identify(Number number) override;
  void refuse(const core::Problem& problem) override;

  void try_to_decode(const Encoded& encoded);
  const core::Edge& edge_named(const std::string& name);
  const core::Type& type_named(const std::string& name);

  core::Recorder* recorder_ = nullptr;
  const RecordTensor* record_tensor_ = nullptr;
  std::vector<std::string> names_;  // From the outermost module down; empty for what is no attribute.
  std::optional<Pass> pass_;

  std::map<std::string, core::Edge> edges_;
  std::map<std::string, core::Type> types_;
};

}  // namespace shipscan::torch_adapter::script
