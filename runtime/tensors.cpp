// The part of Worker that needs LibTorch, with gradients.cpp. They are an object file of its own, which other programs
// never link.
#include "runtime/tensors.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/view_as_real.h>
#include <c10/core/GradMode.h>
#include <c10/util/hash.h>
#include <dlfcn.h>
#include <torch/nn/module.h>

#include <cstring>
#include <iostream>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace shipscan {
namespace runtime {

// LibTorch's C interface spares linking to LibTorch's CUDA build.
std::optional<Stream> stream_for(const at::Tensor& tensor, const Group& group) {
  if (tensor.is_cpu()) return std::nullopt;
  if (!tensor.is_cuda() || group.gpu() != tensor.device().index()) {
    throw std::invalid_argument("this tensor is on " + tensor.device().str() + "; move it to worker.torch_device()");
  }
  static const auto current = reinterpret_cast<std::int32_t (*)(std::int32_t, void**)>(
      dlsym(RTLD_DEFAULT, "aoti_torch_get_current_cuda_stream"));
  Stream stream = nullptr;
  if (current == nullptr || current(tensor.device().index(), &stream) != 0) {
    throw std::runtime_error("this LibTorch does not tell its current CUDA stream");
  }
  return stream;
}

detail::Number number_for(const at::Tensor& tensor) {
  using detail::Number;
  static const std::map<at::ScalarType, Number> numbers{
      {at::kChar, Number::i8},   {at::kByte, Number::u8},       {at::kShort, Number::i16},
      {at::kInt, Number::i32},   {at::kLong, Number::i64},      {at::kHalf, Number::f16},
      {at::kFloat, Number::f32}, {at::kBFloat16, Number::bf16}, {at::kDouble, Number::f64}};
  const auto number = numbers.find(tensor.scalar_type());
  if (number != numbers.end()) return number->second;
  throw std::invalid_argument("all_reduce() cannot reduce a tensor of " +
                              std::string(c10::toString(tensor.scalar_type())));
}

at::ScalarType reduced_as(const at::Tensor& tensor) {
  const at::ScalarType own = tensor.scalar_type();
  return tensor.is_cpu() && (own == at::kHalf || own == at::kBFloat16) ? at::kFloat : own;
}

at::Tensor as_real(const at::Tensor& tensor) { return tensor.is_complex() ? at::view_as_real(tensor) : tensor; }

std::uint32_t add_to_layout(std::uint32_t layout, at::ScalarType dtype, at::IntArrayRef shape) {
  return static_cast<std::uint32_t>(c10::get_hash(layout, static_cast<int>(dtype), shape));
}

}  // namespace runtime

namespace {

void require_dense(const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.layout() != at::kStrided)
    throw std::invalid_argument("a collective needs a dense tensor");
}

// Calls `collective` on the tensor's elements in one run of memory, as `dtype`.
template <typename Collective>
void in_place(const at::Tensor& tensor, at::ScalarType dtype, Collective collective) {
  require_dense(tensor);
  const c10::AutoGradMode no_gradients(false);
  const at::Tensor run = tensor.resolve_conj().resolve_neg().to(dtype).contiguous();
  collective(run);
  if (!run.is_same(tensor)) tensor.copy_(run);
}

}  // namespace

c10::Device Worker::torch_device() const {
  const std::optional<int> gpu = device();
  if (!gpu) return at::kCPU;
  if (at::detail::getCUDAHooks().hasCUDA()) return {at::kCUDA, static_cast<c10::DeviceIndex>(*gpu)};
  static std::once_flag said;
  if (rank() == 0) {
    std::call_once(said, [] { std::cerr << "shipscan: this LibTorch cannot use CUDA, so tensors stay on the CPU\n"; });
  }
  return at::kCPU;
}

void Worker::all_reduce(const at::Tensor& tensor, Reduce reduce) {
  in_place(tensor, runtime::reduced_as(tensor), [&](const at::Tensor& run) {
    const at::Tensor real = runtime::as_real(run);
    group_->all_reduce(real.mutable_data_ptr(), static_cast<std::size_t>(real.numel()), runtime::number_for(real),
                       reduce, runtime::stream_for(real, *group_));
  });
}

void Worker::broadcast(const at::Tensor& tensor, int from) {
  in_place(tensor, tensor.scalar_type(), [&](const at::Tensor& run) {
    group_->broadcast(run.mutable_data_ptr(), run.nbytes(), from, runtime::stream_for(run, *group_));
  });
}

void Worker::broadcast(torch::nn::Module& module, int from) {
  for (const std::vector<at::Tensor>& tensors : {module.parameters(), module.buffers()}) {
    for (const at::Tensor& tensor : tensors) {
      if (tensor.defined()) broadcast(tensor, from);
    }
  }
}

// Through host memory, since NCCL gathers only parts of one size.
at::Tensor Worker::all_gather(const at::Tensor& tensor) {
  require_dense(tensor);
  const at::Tensor dense = tensor.detach().resolve_conj().resolve_neg().cpu().contiguous();
  const at::Tensor own = dense.dim() == 0 ? dense.unsqueeze(0) : dense;
  const at::IntArrayRef row = own.sizes().slice(1);
  const auto row_size = static_cast<std::size_t>(c10::multiply_integers(row) * own.element_size());
  if (row_size == 0) throw std::invalid_argument("all_gather() needs a tensor whose rows are not empty");
  const runtime::Bytes bytes = group_->all_gather({static_cast<const std::byte*>(own.const_data_ptr()), own.nbytes()},
                                                  {.count = row_size,
                                                   .layout = runtime::add_to_layout(0, own.scalar_type(), row),
                                                   .kind = runtime::Call::Kind::all_gather});
  std::vector<std::int64_t> shape = own.sizes().vec();
  shape.front() = static_cast<std::int64_t>(bytes.size() / row_size);
  const at::Tensor all = at::empty(shape, own.options());
  if (!bytes.empty()) std::memcpy(all.mutable_data_ptr(), bytes.data(), bytes.size());
  return all.to(tensor.device());
}

}  // namespace shipscan
