#include "torch/torchscript/values.hpp"

#include <exception>
#include <new>

#include "core/path.hpp"
#include "native/plan/wire.hpp"

namespace shipscan::torch_adapter::script {
namespace {

std::string type_name_of(const c10::IValue& value) {
  if (value.isTensor()) return "at::Tensor";
  if (value.isObject()) return value.toObjectRef().type()->name()->name();
  if (value.isList()) return "List";
  return value.isGenericDict() ? "Dict" : value.tagKind();
}

}  // namespace

void Values::record(const c10::IValue& value, core::Recorder& recorder, const RecordTensor& record_tensor) {
  recorder_ = &recorder;
  record_tensor_ = &record_tensor;
  if (!pass_) pass_.emplace(Pass{});
  if (value.isObject()) recorder.set_detail(type_name_of(value));
  recorder.add_bytes(2 * native::wire::kLength);
  try_to_decode(pass_->encoder.encode(value, *this));
}

// LibTorch saves code that it cannot load, so only compiling it shows that it will arrive.
void Values::try_to_decode(const Encoded& encoded) {
  try {
    if (pass_->trial) static_cast<void>(pass_->trial->decode(encoded));
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    refuse({Code::unsupported_type, "LibTorch can save this TorchScript code, but cannot compile it again",
            "call optimize_for_inference() only on the worker; for any other cause, Module::save() and "
            "torch::jit::load() tell why"});
  }
}

void Values::enter_attribute(const std::string& name, std::size_t slot, const c10::IValue& value) {
  names_.push_back(core::looks_like_name("layer." + name) ? name : core::element_segment(slot, ""));
  recorder_->enter(edge_named(names_.back()), type_named(type_name_of(value)));
}

void Values::enter_element(std::size_t position, const c10::IValue& value) {
  names_.emplace_back();
  recorder_->enter_element(edge_named(std::string(core::kAnyElement)), type_named(type_name_of(value)), {position});
}

void Values::enter_code() {
  names_.emplace_back();
  recorder_->enter(edge_named("[code]"), type_named("TorchScript"));
}

void Values::leave() {
  names_.pop_back();
  recorder_->leave();
}

void Values::add_tensor(const at::Tensor& tensor) {
  std::string path;
  for (const std::string& name : names_) {
    if (name.empty()) return (*record_tensor_)(tensor, "");
    core::append_segment(path, name);
  }
  (*record_tensor_)(tensor, path);
}

void Values::identify(Number number) {
  const auto [entry, added] = pass_->rows.try_emplace(number, recorder_->row());
  if (!added) recorder_->share(entry->second);
}

void Values::refuse(const core::Problem& problem) {
  recorder_->report(problem);
  pass_->trial.reset();
}

const core::Edge& Values::edge_named(const std::string& name) {
  return edges_.try_emplace(name, core::Edge{name}).first->second;
}

const core::Type& Values::type_named(const std::string& name) {
  return types_.try_emplace(name, core::Type{.name = name, .library = true}).first->second;
}

}  // namespace shipscan::torch_adapter::script
