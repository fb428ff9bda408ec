// With the examples' network. "inspect" prints the seconds that a process's first inspection takes. "step", under
// mpirun, prints those of a training step on the runtime and on bare MPI, which take turns.
#include <mpi.h>
#include <torch/nn.h>
#include <torch/optim.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <memory>
#include <shipscan/runtime.hpp>
#include <shipscan/torch.hpp>
#include <string_view>
#include <vector>

#include "fashion_net.hpp"

namespace {

template <typename Work>
double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Training {
  std::shared_ptr<Net> model = std::make_shared<Net>();
  std::shared_ptr<torch::optim::Adam> optimizer = std::make_shared<torch::optim::Adam>(model->parameters(), 1e-3);
  torch::Tensor images = torch::rand({64, 1, 28, 28});
  torch::Tensor labels = torch::randint(10, {64}, torch::kInt64);

  template <typename Average>
  void step(Average average) const {
    optimizer->zero_grad();
    torch::cross_entropy_loss(model->forward(images), labels).backward();
    average();
    optimizer->step();
  }
};

void average_on_bare_mpi(Net& model, int workers) {
  for (const torch::Tensor& parameter : model.parameters()) {
    const torch::Tensor& gradient = parameter.grad();
    MPI_Allreduce(MPI_IN_PLACE, gradient.data_ptr(), static_cast<int>(gradient.numel()), MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
    gradient.div_(workers);
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::array<double, 2> time_steps(const Training& training, shipscan::Worker& worker) {
  constexpr int kRounds = 300;
  torch::set_num_threads(1);
  std::vector<double> on_runtime;
  std::vector<double> on_mpi;
  for (int round = 0; round < kRounds; ++round) {
    on_runtime.push_back(seconds([&] { training.step([&] { worker.average_gradients(*training.model); }); }));
    on_mpi.push_back(seconds([&] { training.step([&] { average_on_bare_mpi(*training.model, worker.size()); }); }));
  }
  return {median(on_runtime), median(on_mpi)};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "inspect") {
    const Training training;
    training.step([] {});
    std::cout << seconds([&] { shipscan::require(training); }) << '\n';
    return 0;
  }
  shipscan::init(argc, argv);
  const auto task = [training = Training()](shipscan::Worker& worker) { return time_steps(training, worker); };
  const std::array<double, 2> medians = shipscan::launch({.workers = 2, .use_gpus = false}, task).front();
  std::cout << medians[0] << ' ' << medians[1] << '\n';
}
