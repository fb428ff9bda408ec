// Averages a module's gradients in buckets, during backward() or after it.
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/variable.h>
#include <torch/nn/module.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shipscan/worker.hpp>
#include <stdexcept>
#include <unordered_set>
#include <utility>
#include <vector>

#include "runtime/means.hpp"
#include "runtime/tensors.hpp"

namespace shipscan {
namespace runtime {
namespace {

namespace autograd = torch::autograd;
using Graph = std::unordered_set<const autograd::Node*>;

Graph graph_of(const autograd::Edge& root) {
  std::vector<const autograd::Node*> open{root.function.get()};
  Graph graph(open.begin(), open.end());
  while (!open.empty()) {
    const autograd::Node* node = open.back();
    open.pop_back();
    for (const autograd::Edge& edge : node->next_edges()) {
      if (edge.function && graph.insert(edge.function.get()).second) open.push_back(edge.function.get());
    }
  }
  return graph;
}

// For as long as it lives, calls a function whenever a parameter's gradient has been added to.
class GradientHook {
 public:
  GradientHook(const at::Tensor& parameter, std::function<void()> call)
      : accumulator_(autograd::impl::grad_accumulator(parameter)),
        key_(accumulator_->add_post_hook(std::make_unique<Hook>(std::move(call)))) {}
  GradientHook(const GradientHook&) = delete;
  GradientHook& operator=(const GradientHook&) = delete;
  ~GradientHook() { accumulator_->del_post_hook(key_); }

 private:
  struct Hook : autograd::FunctionPostHook {
    explicit Hook(std::function<void()> function) : call(std::move(function)) {}
    autograd::variable_list operator()(const autograd::variable_list& outputs,
                                       const autograd::variable_list& /*inputs*/) override {
      call();
      return outputs;
    }
    std::function<void()> call;
  };

  decltype(autograd::Edge::function) accumulator_;
  std::uintptr_t key_;
};

// Gradients that are reduced together.
class Bucket {
 public:
  // NCCL is fastest with large messages. On the host, a copy costs more than it saves for all but small gradients.
  [[nodiscard]] bool has_room_for(const at::Tensor& parameter) const {
    const std::size_t most = parameter.is_cpu() ? std::size_t{256} << 10U : std::size_t{25} << 20U;
    return bytes_ + parameter.nbytes() <= most && parameter.dtype() == parameters_.front().dtype() &&
           parameter.device() == parameters_.front().device();
  }

  void add(const at::Tensor& parameter) {
    parameters_.push_back(parameter);
    bytes_ += parameter.nbytes();
  }

  // Its gradients must be final.
  Means::Buffer flatten(const Group& group) {
    const c10::AutoGradMode no_gradients(false);
    for (const at::Tensor& parameter : parameters_) {
      at::Tensor& gradient = parameter.mutable_grad();
      if (!gradient.defined()) gradient = at::zeros_like(parameter);
      if (gradient.is_sparse()) gradient = gradient.to_dense();
    }
    if (!is_reducible_in_place()) {
      std::vector<at::Tensor> parts;
      parts.reserve(parameters_.size());
      for (const at::Tensor& parameter : parameters_) parts.push_back(parameter.grad().reshape(-1));
      copy_ = at::cat(parts).to(reduced_as(parameters_.front()));
    }
    const auto real = std::make_shared<at::Tensor>(as_real(copy_.defined() ? copy_ : parameters_.front().grad()));
    return {{real, real->mutable_data_ptr()},
            static_cast<std::size_t>(real->numel()),
            number_for(*real),
            stream_for(*real, group)};
  }

  void copy_back() {
    if (!copy_.defined()) return;
    const c10::AutoGradMode no_gradients(false);
    for (std::int64_t offset = 0; const at::Tensor& parameter : parameters_) {
      parameter.grad().copy_(copy_.narrow(0, offset, parameter.numel()).view(parameter.sizes()));
      offset += parameter.numel();
    }
    copy_.reset();
  }

 private:
  // Autograd may have handed the same memory to another parameter, or to a node that has yet to read it.
  [[nodiscard]] bool is_reducible_in_place() const {
    const at::Tensor& gradient = parameters_.front().grad();
    return parameters_.size() == 1 && gradient.is_contiguous() && !gradient.is_conj() && !gradient.is_neg() &&
           gradient.scalar_type() == reduced_as(parameters_.front()) && gradient.storage().unique();
  }

  std::vector<at::Tensor> parameters_;
  std::size_t bytes_ = 0;
  at::Tensor copy_;
};

// One step's. The workers agree first on which parameters have gradients, so all make the same buckets, and start them
// in the same order: from the last parameter to the first, as backward() tends to reach them.
class Averaging {
 public:
  // `graph` is that of the backward() to come.
  Averaging(Group& group, const torch::nn::Module& module, const Graph& graph) : group_(group) {
    Call call{.kind = Call::Kind::gradients};
    std::vector<std::uint8_t> used;
    std::unordered_set<const c10::TensorImpl*> seen;  // Tied weights are listed twice.
    for (const at::Tensor& tensor : module.parameters()) {
      if (!tensor.defined() || !seen.insert(tensor.unsafeGetTensorImpl()).second) continue;
      const bool awaited = graph.contains(autograd::impl::try_get_grad_accumulator(tensor).get());
      parameters_.push_back({tensor, awaited});
      used.push_back(awaited || tensor.grad().defined() ? 1 : 0);
      call.count += static_cast<std::uint64_t>(tensor.numel());
      call.layout = add_to_layout(call.layout, tensor.scalar_type(), tensor.sizes());
      call.on_gpu = call.on_gpu || (tensor.is_cuda() && group.gpu());
    }
    group.meet(call);
    group.all_reduce(used.data(), used.size(), detail::Number::u8, Reduce::max, std::nullopt);
    for (std::size_t i = parameters_.size(); i-- > 0;) {
      if (used[i] == 0) continue;
      Parameter& parameter = parameters_[i];
      if (buckets_.empty() || !buckets_.back().has_room_for(parameter.tensor)) buckets_.emplace_back();
      buckets_.back().add(parameter.tensor);
      parameter.bucket = buckets_.size() - 1;
      awaited_.resize(buckets_.size());
      awaited_.back() += parameter.awaited ? 1 : 0;
    }
    means_.emplace(group, call);
  }

  void during_backward_of(const at::Tensor& loss) {
    group_.or_fail([&] {
      {
        std::deque<GradientHook> hooks;
        for (Parameter& parameter : parameters_) {
          if (!parameter.tensor.requires_grad() || !parameter.tensor.is_leaf()) continue;
          hooks.emplace_back(parameter.tensor, [this, &parameter] { on_gradient(parameter); });
        }
        loss.backward();
      }
      while (started_ < buckets_.size()) start_next();
      means_->finish();
      for (Bucket& bucket : buckets_) bucket.copy_back();
    });
  }

  // A bucket at a time, which takes less memory.
  void now() {
    group_.or_fail([this] {
      for (Bucket& bucket : buckets_) {
        start_next();
        means_->finish();
        bucket.copy_back();
      }
    });
  }

 private:
  struct Parameter {
    at::Tensor tensor;
    bool awaited;
    std::size_t bucket = 0;
  };

  void start_next() { means_->add(buckets_[started_++].flatten(group_)); }

  // On a GPU, autograd calls this from a thread of its own.
  void on_gradient(Parameter& parameter) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(parameter.awaited, false)) {
      throw std::logic_error(
          "a parameter got a gradient from a second backward() within Worker::backward(), as in checkpointing; use "
          "loss.backward() and average_gradients()");
    }
    // This gradient's own bucket waits for the next call: until then, autograd's references make it look shared.
    while (started_ < buckets_.size() && awaited_[started_] == 0) start_next();
    --awaited_[parameter.bucket];
    means_->poll();
  }

  Group& group_;
  std::vector<Parameter> parameters_;
  std::vector<Bucket> buckets_;
  std::vector<int> awaited_;  // For each bucket, how many of its gradients are still to come.
  std::size_t started_ = 0;
  std::optional<Means> means_;
  std::mutex mutex_;
};

}  // namespace
}  // namespace runtime

void Worker::backward(torch::nn::Module& module, const at::Tensor& loss) {
  if (!loss.defined() || !loss.requires_grad() || loss.numel() != 1) {
    throw std::invalid_argument("backward() needs a loss of one element that requires a gradient");
  }
  const torch::autograd::Edge root = torch::autograd::impl::gradient_edge(loss);
  runtime::Averaging(*group_, module, runtime::graph_of(root)).during_backward_of(loss);
}

void Worker::average_gradients(torch::nn::Module& module) { runtime::Averaging(*group_, module, {}).now(); }

}  // namespace shipscan
