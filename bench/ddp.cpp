// `bench_ddp small|large FOLDER` is the runtime's side of ddp.py. Each worker trains for as many steps as its FIFO
// says, and rank 0 prints their seconds. When the FIFOs close, it writes its parameters and buffers to a file.
#include <torch/nn.h>
#include <torch/optim.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <shipscan/runtime.hpp>
#include <string>

namespace {

namespace nn = torch::nn;

nn::Sequential make_model(const std::string& size) {
  nn::Sequential model;
  if (size == "small") {
    for (const auto& [from, to] : {std::pair(1, 16), std::pair(16, 32)}) {
      model->extend(*nn::Sequential(nn::Conv2d(from, to, 5), nn::BatchNorm2d(to), nn::ReLU(), nn::MaxPool2d(2)));
    }
    model->push_back(nn::Flatten());
    model->push_back(nn::Linear(512, 128));
    model->extend(*nn::Sequential(nn::ReLU(), nn::Linear(128, 10)));
    return model;
  }
  constexpr int kWidth = 3360;
  model->push_back(nn::Flatten());
  for (const int from : {28 * 28, kWidth, kWidth}) {
    model->extend(*nn::Sequential(nn::Linear(from, kWidth), nn::BatchNorm1d(kWidth), nn::ReLU()));
  }
  model->push_back(nn::Linear(kWidth, 10));
  return model;
}

void take_turns(const std::string& size, const std::string& folder, shipscan::Worker& worker) {
  constexpr int kBatch = 64;
  torch::set_num_threads(1);
  torch::manual_seed(worker.rank());
  nn::Sequential model = make_model(size);
  worker.broadcast(*model);
  torch::optim::SGD optimizer(model->parameters(), torch::optim::SGDOptions(0.01).momentum(0.9));
  std::ifstream turns(folder + "/turns" + std::to_string(worker.rank()));
  for (int steps = 0; turns >> steps;) {
    const torch::Tensor images = torch::randn({steps, kBatch, 1, 28, 28});
    const torch::Tensor labels = torch::randint(10, {steps, kBatch});
    worker.barrier();
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < steps; ++step) {
      optimizer.zero_grad();
      worker.backward(*model, torch::cross_entropy_loss(model->forward(images[step]), labels[step]));
      optimizer.step();
    }
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    worker.barrier();
    if (worker.rank() == 0) std::cout << took.count() << '\n';
  }
  if (worker.rank() != 0) return;
  std::ofstream state(folder + "/state", std::ios::binary);
  for (const auto& tensors : {model->parameters(), model->buffers()}) {
    for (const torch::Tensor& tensor : tensors) {
      const torch::Tensor floats = tensor.to(torch::kFloat32);
      state.write(static_cast<const char*>(floats.const_data_ptr()), static_cast<std::streamsize>(floats.nbytes()));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  shipscan::init(argc, argv);
  shipscan::launch({.workers = 2, .use_gpus = false},
                   [size = std::string(argv[1]), folder = std::string(argv[2])](shipscan::Worker& worker) {
                     take_turns(size, folder, worker);
                   });
}
