#include "torch/tensors.hpp"

#include <ATen/SparseTensorImpl.h>
#include <ATen/core/Tensor.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <string>

#include "core/units.hpp"
#include "core/views.hpp"
#include "native/abi/itanium.hpp"
#include "native/plan/wire.hpp"
#include "native/walk/problems.hpp"
#include "torch/tensor_format.hpp"

namespace shipscan::torch_adapter {
namespace {

std::string describe(const at::TensorBase& tensor) {
  std::string text(c10::getDtypeNames(tensor.scalar_type()).first);
  std::string shape;
  for (const std::int64_t size : tensor.sizes()) shape += (shape.empty() ? "" : ", ") + std::to_string(size);
  return (tensor.is_sparse() ? "sparse " : "") + text + "[" + shape + "] on " + tensor.device().str();
}

std::uint64_t shape_bytes(const at::TensorBase& tensor) {
  return sizeof(TensorHeader) + (kDimension * static_cast<std::uint64_t>(tensor.dim()));
}

// Newer releases of LibTorch have no named dimensions.
bool has_named_dimensions(const auto& tensor) {
  if constexpr (requires { tensor.has_names(); }) {
    return tensor.has_names();
  } else {
    return false;
  }
}

core::Problem unsupported(const std::string& what) {
  return {Code::unsupported_type, what + " cannot be shipped", "ship a dense tensor, and convert it on the worker"};
}

// Read from the fields: grad() warns for some tensors, and grad_fn() can rebuild a view's history.
const void* record_autograd(const at::TensorBase& tensor, core::Recorder& recorder) {
  const torch::autograd::AutogradMeta* meta = torch::autograd::impl::get_autograd_meta(tensor);
  if (meta == nullptr) return nullptr;
  const bool hooked =
      meta->cpp_hooks_list_ && std::ranges::any_of(*meta->cpp_hooks_list_, [](const auto& hook) { return bool(hook); });
  if (meta->grad_fn_) {
    recorder.report({.code = Code::autograd_graph, .detail = describe(tensor)});
  } else if (hooked || meta->post_acc_grad_hooks_) {
    recorder.report({Code::autograd_graph, "a tensor's gradient hooks cannot leave its process",
                     "register the hooks on the worker", describe(tensor)});
  }
  return meta->grad_.defined() ? &meta->grad_ : nullptr;
}

}  // namespace

const void* identity_of(const void* tensor) {
  return static_cast<const at::TensorBase*>(tensor)->unsafeGetTensorImpl();
}

const void* Tensors::record(const void* object, const native::AdapterTools& tools) {
  const auto& tensor = *static_cast<const at::TensorBase*>(object);
  core::Recorder& recorder = *tools.recorder;
  recorder.add_bytes(sizeof(Number));
  if (!tensor.defined()) return nullptr;
  const abi::Address impl = abi::address_of(identity_of(object));
  if (!abi::complete_object(impl, *tools.memory) || !tools.memory->readable(impl, sizeof(c10::TensorImpl))) {
    recorder.report(native::problems::dangling("not a live tensor"));
    return nullptr;
  }
  const auto [entry, added] = rows_.try_emplace(identity_of(object), recorder.row());
  if (!added) {
    recorder.share(entry->second);
    return nullptr;
  }
  try {
    return record_new(tensor, tools);
  } catch (const c10::Error&) {
    recorder.report(unsupported("a tensor with no fixed shape or no data of its own"));
    return nullptr;
  }
}

const void* Tensors::record_new(const at::TensorBase& tensor, const native::AdapterTools& tools) {
  core::Recorder& recorder = *tools.recorder;
  if (tensor.is_nested() || tensor.is_quantized()) {
    recorder.report(unsupported(tensor.is_nested() ? "a nested tensor" : "a quantized tensor"));
    return nullptr;
  }
  if (const bool named = has_named_dimensions(tensor); named || tensor._is_zerotensor()) {
    recorder.report(unsupported(named ? "a tensor with named dimensions" : "a zero tensor with no data"));
    return nullptr;
  }
  recorder.set_detail(describe(tensor));
  if (tensor.is_cuda() && tools.receiver->lacks_gpu) {
    recorder.report({Code::device_mismatch, "this tensor is on a GPU, and " + tools.receiver->name + " has none",
                     "ship tensor.cpu(), or give the receiver a GPU", describe(tensor)});
  }
  if (tensor.is_sparse()) {
    const auto& sparse = *static_cast<const at::SparseTensorImpl*>(tensor.unsafeGetTensorImpl());
    recorder.add_bytes(shape_bytes(tensor));
    record_data(sparse.indices(), tools);
    record_data(sparse.values(), tools);
  } else if (tensor.layout() == c10::kStrided && tensor.has_storage()) {
    record_data(tensor, tools);
  } else {
    recorder.report(unsupported("a tensor with this layout"));
  }
  return record_autograd(tensor, recorder);
}

void Tensors::record_data(const at::TensorBase& tensor, const native::AdapterTools& tools) {
  core::Recorder& recorder = *tools.recorder;
  recorder.add_bytes(shape_bytes(tensor));
  if (tensor.is_meta()) return;
  const c10::Storage& memory = tensor.storage();
  const auto [entry, added] = storages_.try_emplace(memory.unsafeGetStorageImpl(), Storage{recorder.row()});
  Storage& storage = entry->second;
  const std::uint64_t own = static_cast<std::uint64_t>(tensor.numel()) * tensor.itemsize();
  storage.used += own;
  if (!added) {
    recorder.share(storage.row);
    return;
  }

  storage.charged = memory.nbytes();
  if (tensor.is_cpu() && storage.charged > 0) {
    // from_blob() wraps memory that something else may ship too, or may have freed.
    const abi::Range data{abi::address_of(memory.data()), abi::address_of(memory.data()) + memory.nbytes()};
    if (!tools.memory->present(data.begin, data.size())) {
      recorder.report(native::problems::dangling("its data is not mapped"));
      storage.charged = 0;
      return;
    }
    if (is_borrowed(memory)) recorder.add_bytes(native::wire::kPointer);
    storage.charged =
        tools.claim_bytes(data, is_borrowed(memory) ? native::ReachedBy::storage : native::ReachedBy::owner);
  }
  recorder.add_bytes(native::wire::kLength + storage.charged);
  if (core::is_oversized(storage.charged, own)) views_.push_back({entry->first, recorder.place(), describe(tensor)});
}

void Tensors::report_oversized_views(core::Recorder& recorder) const {
  for (const View& view : views_) {
    const Storage& storage = storages_.at(view.storage);
    if (!core::is_oversized(storage.charged, storage.used)) continue;
    recorder.report(view.place, {Code::oversized_view,
                                 "a view of " + core::format_bytes(storage.used) +
                                     " drags along its whole storage of " + core::format_bytes(storage.charged),
                                 "ship view.clone(), which has a storage of its own", view.detail});
  }
}

}  // namespace shipscan::torch_adapter
