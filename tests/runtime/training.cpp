// `training parity N` prints how far N workers' parameters are from one process's; `training ddp` prints what
// ddp_peer.py does; `training gpu-to-cpu` sends a CUDA tensor to workers that have no GPU. The others check one call.
#include <mpi.h>
#include <torch/cuda.h>

#include <iomanip>
#include <iostream>
#include <map>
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
    const torch::Tensor loss =
        torch::cross_entropy_loss(model.head(torch::tanh(model.conv(mine(images))).flatten(1)), mine(labels));
    if (worker != nullptr && step % 2 == 0) {
      worker->backward(model, loss);
    } else {
      loss.backward();
      if (worker != nullptr) worker->average_gradients(model);
    }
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

struct NormedModel : nn::Module {
  torch::Tensor forward(const torch::Tensor& images, bool use_extra) {
    const torch::Tensor features = norm(conv(images)).tanh().flatten(1);
    return use_extra ? head(features) + extra(features).slice(1, 0, 10) : head(features);
  }

  nn::Conv2d conv = register_module("conv", nn::Conv2d(1, 4, 3));
  nn::BatchNorm2d norm = register_module("norm", nn::BatchNorm2d(4));
  nn::Linear extra = register_module("extra", nn::Linear(144, 600));
  nn::Linear head = register_module("head", nn::Linear(144, 10));
  nn::Linear unused = register_module("unused", nn::Linear(2, 2));
};

// Each worker builds the model, and each step has two batches. In a step, at most one of the four uses `extra`.
std::string like_ddp(Worker& worker) {
  torch::manual_seed(worker.rank());
  NormedModel model;
  worker.broadcast(model);
  torch::optim::SGD optimizer(model.parameters(), torch::optim::SGDOptions(0.01).momentum(0.9).weight_decay(0.01));
  for (int step = 0; step < 100; ++step) {
    const auto loss = [&](int part) {
      const torch::Tensor guesses = model.forward(torch::randn({8, 1, 8, 8}), step % 5 == (2 * worker.rank()) + part);
      return torch::cross_entropy_loss(guesses, torch::randint(10, {8}));
    };
    optimizer.zero_grad();
    loss(0).backward();
    worker.backward(model, loss(1));
    optimizer.step();
  }
  worker.broadcast(model);
  std::ostringstream state;
  for (const auto& tensors : {model.parameters(), model.buffers()}) {
    for (const torch::Tensor& tensor : tensors) {
      const torch::Tensor values = tensor.to(torch::kFloat64);
      for (const double value : std::span(values.const_data_ptr<double>(), values.numel())) {
        state << std::setprecision(9) << value << ' ';
      }
    }
  }
  return state.str();
}

std::string gathers(Worker& worker) {
  const torch::Device device = worker.torch_device();
  const torch::Tensor rows = worker.all_gather(torch::full({2, worker.rank() + 1}, worker.rank() + 5).to(device).t());
  const torch::Tensor scalars = worker.all_gather(torch::tensor(worker.rank() + 0.5).to(device));
  std::ostringstream seen;
  seen << rows.sizes() << ' ' << rows.sum().item<int>() << ' ' << rows[-1][1].item<int>() << ' ' << scalars.sizes()
       << ' ' << scalars[-1].item<double>() << ' ' << (rows.device() == device);
  return seen.str();
}

constexpr std::int64_t kLarge = 300'000;  // A bucket of its own.

torch::Tensor add_parameter(nn::Module& module, const torch::Tensor& values) {
  return module.register_parameter("p" + std::to_string(module.parameters().size()), values);
}

// A chain, whose last parameter is unused. Near the end of backward(), it looks at the first gradient that was ready.
std::string overlap(Worker& worker) {
  nn::Module module;
  const torch::Tensor x = torch::full({kLarge}, worker.rank() + 1.0);
  torch::Tensor loss = torch::zeros({});
  std::vector<torch::Tensor> chain;
  for (int i = 0; i < 40; ++i) {
    chain.push_back(add_parameter(module, torch::ones({kLarge})));
    loss = loss + (chain.back() * x).sum();
    chain.back().register_hook([](const torch::Tensor&) { MPI_Barrier(MPI_COMM_WORLD); });  // Neither runs ahead.
  }
  add_parameter(module, torch::ones({2}));
  double seen = 0;
  chain.front().register_hook([&](const torch::Tensor&) { seen = chain.back().grad()[0].item<double>(); });
  worker.backward(module, loss);
  return std::to_string(seen);
}

// Autograd gives `shift` the very memory that `early`'s gradient is later computed from.
std::string odd_gradients(Worker& worker) {
  const auto on_device = [device = worker.torch_device()](const torch::Tensor& tensor) { return tensor.to(device); };
  nn::Module module;
  const torch::Tensor early = add_parameter(module, on_device(torch::ones({kLarge})));
  const torch::Tensor tied = add_parameter(module, on_device(torch::ones({kLarge})));
  add_parameter(module, tied);
  const torch::Tensor half = add_parameter(module, on_device(torch::ones({kLarge}, torch::kBFloat16)));
  const torch::Tensor complex = add_parameter(module, on_device(torch::ones({2}, torch::kComplexFloat)));
  const torch::Tensor sparse = add_parameter(module, on_device(torch::ones({1, 2})));
  const torch::Tensor turned = add_parameter(module, on_device(torch::ones({kLarge, 2})).t());
  const torch::Tensor frozen = add_parameter(module, on_device(torch::ones({2}))).requires_grad_(false);
  std::vector<torch::Tensor> fillers(20);
  for (torch::Tensor& filler : fillers) filler = on_device(torch::ones({1})).requires_grad_();
  for (torch::Tensor& filler : fillers) {
    add_parameter(module, filler).register_hook([](const torch::Tensor&) { MPI_Barrier(MPI_COMM_WORLD); });
  }
  const torch::Tensor shift = add_parameter(module, on_device(torch::ones({kLarge})));

  const double own = worker.rank() + 1;
  const torch::Tensor scaled = early * own;
  torch::Tensor rest = tied.sum() + half.sum() + torch::real(complex).sum() + turned.sum() + frozen.sum() +
                       torch::embedding(sparse, on_device(torch::zeros({1}, torch::kLong)), -1, false, true).sum();
  for (const torch::Tensor& filler : fillers) rest = rest + filler.sum();
  worker.backward(module, (rest + ((scaled + shift.view({kLarge})) * 1).sum()) * own);

  std::ostringstream seen;
  for (const torch::Tensor& each : {early, shift, tied, half, complex, sparse, turned}) {
    const torch::Tensor gradient = torch::real(each.grad());
    seen << gradient.min().item<double>() << '=' << gradient.max().item<double>() << ' ';
  }
  return seen.str() + (frozen.grad().defined() ? "thawed" : "frozen");
}

void misuse(const std::string& how, Worker& worker) {
  const bool odd = worker.rank() == 1;
  nn::Module module;
  const torch::Tensor first = add_parameter(module, odd && how == "shape" ? torch::ones({3, 2}) : torch::ones({2, 3}));
  torch::Tensor loss = first.sum();
  for (int i = 0; i < 3; ++i) loss = loss + add_parameter(module, torch::ones({kLarge})).mul(2).sum();
  const torch::Tensor last = module.parameters().back();
  first.register_hook([&](const torch::Tensor&) {
    const torch::AutoGradMode with_gradients(true);
    if (odd && how == "throw") throw std::out_of_range("no such layer");
    if (odd && how == "collective") worker.barrier();
    if (odd && how == "nested") last.sum().backward();
  });
  try {
    worker.backward(module, how == "no-loss" ? loss.detach() : loss);
  } catch (const std::out_of_range&) {  // NOLINT(bugprone-empty-catch): the launch must fail all the same
  }
}

}  // namespace

int main(int argc, char** argv) {
  shipscan::init(argc, argv);
  const std::vector<std::string> arguments(argv, argv + argc);
  const std::string& name = arguments.at(1);
  const std::map<std::string, std::string (*)(Worker&)> checks{
      {"ddp", like_ddp}, {"gathers", gathers}, {"odd", odd_gradients}, {"overlap", overlap}, {"tensors", collectives}};
  torch::manual_seed(0);
  if (name.starts_with("gpu") && !torch::cuda::is_available()) {
    std::cout << "no GPU";
  } else if (name == "gpu-to-cpu") {
    try {
      shipscan::launch({.workers = 1, .use_gpus = false}, [x = torch::ones({2}, torch::kCUDA)](Worker&) { x.add_(1); });
    } catch (const shipscan::NotShippable& refusal) {
      std::cout << refusal.what();
    }
  } else if (name == "misuse") {
    for (const std::string& how : std::span(arguments).subspan(2)) {
      try {
        shipscan::launch({.workers = 2, .use_gpus = false}, [how](Worker& worker) { misuse(how, worker); });
      } catch (const shipscan::WorkerFailed& failure) {
        std::cout << failure.what() << '\n';
      }
    }
  } else if (name == "gpu-calls") {
    std::cout << shipscan::launch({.workers = 1}, [](Worker& worker) {
                   return gathers(worker) + '\n' + odd_gradients(worker);
                 }).front();
  } else if (checks.contains(name)) {
    for (const std::string& line : shipscan::launch({.workers = 2, .use_gpus = false}, checks.at(name)))
      std::cout << line << '\n';
  } else {
    parity(std::stoi(arguments.at(2)), name != "parity");
  }
}
