// A training step over a convolutional network, its Adam state and one batch of Fashion-MNIST. The batch is a slice,
// so it drags the whole data set along.
#include <torch/nn.h>
#include <torch/optim.h>

#include <exception>
#include <filesystem>
#include <iostream>
#include <memory>
#include <shipscan/torch.hpp>
#include <string_view>
#include <vector>

#include "fashion_net.hpp"

namespace {

constexpr std::int64_t kBatch = 64;

int run(const std::filesystem::path& data) {
  const torch::Tensor all_images = load(data / "train-images-idx3-ubyte", torch::kFloat32).div_(255).unsqueeze(1);
  const torch::Tensor all_labels = load(data / "train-labels-idx1-ubyte", torch::kInt64);

  torch::manual_seed(0);
  const auto model = std::make_shared<Net>();
  const auto optimizer = std::make_shared<torch::optim::Adam>(model->parameters(), 1e-3);
  const auto make_step = [&](const torch::Tensor& images, const torch::Tensor& labels) {
    return [model, optimizer, images, labels] {
      const torch::Tensor loss = torch::cross_entropy_loss(model->forward(images), labels);
      loss.backward();
      optimizer->step();
      optimizer->zero_grad();
      return loss.item<double>();
    };
  };

  const torch::Tensor images = all_images.slice(0, 0, kBatch);
  const torch::Tensor labels = all_labels.slice(0, 0, kBatch);
  const auto sliced = make_step(images, labels);
  sliced();  // Adam has no state before its first step.
  const shipscan::Report before = shipscan::inspect(sliced, {.name = "step"});
  std::cout << before << "\nWith images.clone() and labels.clone():\n\n";

  const shipscan::Report after = shipscan::inspect(make_step(images.clone(), labels.clone()), {.name = "step"});
  std::cout << after;
  return before.ok() && after.findings().empty() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (!arguments.empty() && (arguments.size() != 2 || arguments[0] != "--data")) {
    std::cerr << "usage: fashion_mnist [--data DIR]\n";
    return 2;
  }
  try {
    return run(arguments.empty() ? "/usr/share/datasets/fashion-mnist" : arguments[1]);
  } catch (const std::exception& error) {
    std::cerr << "fashion_mnist: " << error.what()
              << "\nInstall Debian's dataset-fashion-mnist, or name a folder with the training files: --data DIR\n";
    return 2;
  }
}
