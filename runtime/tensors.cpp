// The part of Worker that needs LibTorch. It is an object file of its own, which other programs never link.
#include <ATen/core/Tensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/view_as_real.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <dlfcn.h>
#include <torch/nn/module.h>

#include <cstdint>
#include <map>
#include <shipscan/worker.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "runtime/group.hpp"

namespace shipscan {
namespace {

using detail::Number;

// The stream that LibTorch's own kernels are queued on. Its C interface spares linking to LibTorch's CUDA build.
std::optional<runtime::Stream> stream_for(const at::Tensor& tensor, const runtime::Group& group) {
  if (tensor.is_cpu()) return std::nullopt;
  if (!tensor.is_cuda() || group.gpu() != tensor.device().index()) {
    throw std::invalid_argument("this tensor is on " + tensor.device().str() + "; move it to worker.torch_device()");
  }
  static const auto current = reinterpret_cast<std::int32_t (*)(std::int32_t, void**)>(
      dlsym(RTLD_DEFAULT, "aoti_torch_get_current_cuda_stream"));
  runtime::Stream stream = nullptr;
  if (current == nullptr || current(tensor.device().index(), &stream) != 0) {
    throw std::runtime_error("this LibTorch does not tell its current CUDA stream");
  }
  return stream;
}

Number number_for(const at::Tensor& tensor) {
  static const std::map<at::ScalarType, Number> numbers{
      {at::kChar, Number::i8},   {at::kByte, Number::u8},       {at::kShort, Number::i16},
      {at::kInt, Number::i32},   {at::kLong, Number::i64},      {at::kHalf, Number::f16},
      {at::kFloat, Number::f32}, {at::kBFloat16, Number::bf16}, {at::kDouble, Number::f64}};
  const auto number = numbers.find(tensor.scalar_type());
  if (number != numbers.end()) return number->second;
  throw std::invalid_argument("all_reduce() cannot reduce a tensor of " +
                              std::string(c10::toString(tensor.scalar_type())));
}

// Calls `collective` on the tensor's elements in one run of memory, as `dtype`.
template <typename Collective>
void in_place(const at::Tensor& tensor, at::ScalarType dtype, Collective collective) {
  if (!tensor.defined() || tensor.layout() != at::kStrided)
    throw std::invalid_argument("a collective needs a dense tensor");
  const c10::AutoGradMode no_gradients(false);
  const at::Tensor run = tensor.resolve_conj().resolve_neg().to(dtype).contiguous();
  collective(run);
  if (!run.is_same(tensor)) tensor.copy_(run);
}

}  // namespace

c10::Device Worker::torch_device() const {
  const std::optional<int> gpu = device();
  if (!gpu || !at::detail::getCUDAHooks().hasCUDA()) return at::kCPU;
  return {at::kCUDA, static_cast<c10::DeviceIndex>(*gpu)};
}

void Worker::all_reduce(const at::Tensor& tensor, Reduce reduce) {
  const at::ScalarType own = tensor.scalar_type();
  const bool widened = tensor.is_cpu() && (own == at::kHalf || own == at::kBFloat16);  // MPI has no half precision.
  in_place(tensor, widened ? at::kFloat : own, [&](const at::Tensor& run) {
    const at::Tensor real = run.is_complex() ? at::view_as_real(run) : run;
    group_->all_reduce(real.mutable_data_ptr(), static_cast<std::size_t>(real.numel()), number_for(real), reduce,
                       stream_for(real, *group_));
  });
}

void Worker::broadcast(const at::Tensor& tensor, int from) {
  in_place(tensor, tensor.scalar_type(), [&](const at::Tensor& run) {
    group_->broadcast(run.mutable_data_ptr(), run.nbytes(), from, stream_for(run, *group_));
  });
}

void Worker::average_gradients(torch::nn::Module& module) {
  constexpr std::size_t kBucketBytes = std::size_t{25} << 20U;
  const c10::AutoGradMode no_gradients(false);
  const std::vector<at::Tensor> parameters = module.parameters();
  std::vector<std::uint8_t> used;
  used.reserve(parameters.size());
  for (const at::Tensor& parameter : parameters)
    used.push_back(parameter.defined() && parameter.grad().defined() ? 1 : 0);
  all_reduce(std::span(used), Reduce::max);

  std::vector<at::Tensor> bucket;
  std::size_t bytes = 0;
  const auto flush = [&] {
    std::vector<at::Tensor> flat;
    flat.reserve(bucket.size());
    for (const at::Tensor& gradient : bucket) flat.push_back(gradient.reshape(-1));
    const at::Tensor all = bucket.size() == 1 ? bucket.front() : at::cat(flat);
    all_reduce(all, Reduce::mean);
    for (std::int64_t offset = 0; const at::Tensor& gradient : bucket) {
      if (bucket.size() > 1) gradient.copy_(all.narrow(0, offset, gradient.numel()).view(gradient.sizes()));
      offset += gradient.numel();
    }
    bucket.clear();
    bytes = 0;
  };
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (used[i] == 0) continue;
    at::Tensor& gradient = parameters[i].mutable_grad();
    if (!gradient.defined()) gradient = at::zeros_like(parameters[i]);
    if (gradient.is_sparse()) gradient = gradient.to_dense();
    const bool fits =
        bucket.empty() || (bytes + gradient.nbytes() <= kBucketBytes && gradient.dtype() == bucket.front().dtype() &&
                           gradient.device() == bucket.front().device());
    if (!fits) flush();
    bucket.push_back(gradient);
    bytes += gradient.nbytes();
  }
  if (!bucket.empty()) flush();
}

}  // namespace shipscan
