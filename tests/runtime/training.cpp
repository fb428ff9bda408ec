// `training parity N` prints how far N workers' parameters are from one process's; `training tensors` checks the
// collectives; `training gpu-to-cpu` sends a CUDA tensor to workers that have no GPU.
#include <torch/cuda.h>

#include <iostream>
#include <memory>
#include <shipscan/runtime.hpp>
#include <shipscan/torch.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace {

namespace nn = torch::nn;
using shipscan::Worker;

constexpr std::int64_t kSteps = 20;
constexpr std::int64_t kBatch = 16;

struct Model : nn::Module {
  nn::Conv2d conv = register_module("conv", nn::Conv2d(1, 4, 3));
  nn::Linear head = register_module("head", nn::Linear(4 * 6 * 6, 10));
  nn::Linear unused = register_module("unused", nn::Linear(2, 2));
};

// With no worker, it trains on whole batches.
torch::Tensor train(Model& model, const torch::Tensor& images, const torch::Tensor& labels, Worker* worker) {
  const torch::Device device = worker != nullptr ? worker->torch_device() : torch::kCPU;
  const shipscan::Shard part = worker != nullptr ? worker->shard(kBatch) : shipscan::Shard{0, kBatch};
  model.to(device);
  torch::optim::SGD optimizer(model.parameters(), torch::optim::SGDOptions(0.05).momentum(0.9).weight_decay(0.01));
  for (std::int64_t step = 0; step < kSteps; ++step) {
    const auto mine = [&](const torch::Tensor& all) { return all[step].slice(0, part.begin, part.end).to(device); };
    optimizer.zero_grad();
    torch::cross_entropy_loss(model.head(torch::tanh(model.conv(mine(images))).flatten(1)), mine(labels)).backward();
    if (worker != nullptr) worker->average_gradients(model);
    optimizer.step();
  }
  return nn::utils::parameters_to_vector(model.parameters()).detach().cpu();
}

void parity(int workers, bool use_gpus) {
  const auto model = std::make_shared<Model>();
  const torch::Tensor start = nn::utils::parameters_to_vector(model->parameters()).detach();
  const torch::Tensor images = torch::randn({kSteps, kBatch, 1, 8, 8});
  const torch::Tensor labels = torch::randint(10, {kSteps, kBatch});
  const std::vector<torch::Tensor> results =
      shipscan::launch({.workers = workers, .use_gpus = use_gpus},
                       [=](Worker& worker) { return train(*model, images, labels, &worker); });
  const torch::Tensor alone = train(*model, images, labels, nullptr);
  std::cout << (alone - start).abs().max().item<double>();
  for (const torch::Tensor& result : results) std::cout << ' ' << (result - alone).abs().max().item<double>();
}

std::string collectives(Worker& worker) {
  const torch::Tensor grid = torch::full({3, 2}, worker.rank() + 1.0, torch::kBFloat16);
  worker.all_reduce(grid.select(1, 0));
  const torch::Tensor flags = torch::full({2}, worker.rank() == 1, torch::kBool);
  worker.broadcast(flags, 1);

  // The large one fills a bucket of its own, and only one worker has a gradient for the last.
  nn::Module module;
  std::vector<torch::Tensor> parameters;
  for (const torch::Tensor& zeros :
       {torch::zeros({2}), torch::zeros({7'000'000}), torch::zeros({2}, torch::kFloat64), torch::zeros({2})}) {
    parameters.push_back(module.register_parameter("p" + std::to_string(parameters.size()), zeros));
    if (parameters.size() < 4 || worker.rank() == 1) (parameters.back() * (worker.rank() + 1)).sum().backward();
  }
  worker.average_gradients(module);
  std::ostringstream seen;
  seen << grid[2][0].item<float>() << ' ' << grid[2][1].item<float>() << ' ' << flags.all().item<bool>();
  for (const torch::Tensor& parameter : parameters) seen << ' ' << parameter.grad()[-1].item<double>();
  return seen.str();
}

}  // namespace

int main(int argc, char** argv) {
  shipscan::init(argc, argv);
  const std::vector<std::string> arguments(argv, argv + argc);
  const std::string& name = arguments.at(1);
  torch::manual_seed(0);
  if (name.starts_with("gpu") && !torch::cuda::is_available()) {
    std::cout << "no GPU";
  } else if (name == "gpu-to-cpu") {
    try {
      shipscan::launch({.workers = 1, .use_gpus = false}, [x = torch::ones({2}, torch::kCUDA)](Worker&) { x.add_(1); });
    } catch (const shipscan::NotShippable& refusal) {
      std::cout << refusal.what();
    }
  } else if (name == "tensors") {
    for (const std::string& line : shipscan::launch({.workers = 2, .use_gpus = false}, collectives))
      std::cout << line << '\n';
  } else {
    parity(std::stoi(arguments.at(2)), name == "gpu-parity");
  }
}
