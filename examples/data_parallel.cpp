// Trains a convolutional network on Fashion-MNIST with several workers. The first form of the task is refused, because
// its data set holds a TLS client. The second makes the client on the worker.
#include <torch/optim.h>
#include <torch/serialize.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <shipscan/runtime.hpp>
#include <shipscan/torch.hpp>
#include <string>
#include <vector>

#include "fashion_net.hpp"
#include "https_client.hpp"

namespace {

namespace fs = std::filesystem;

struct Split {
  torch::Tensor images;
  torch::Tensor labels;
};

struct Dataset {
  fs::path folder;
  HttpsClient client;

  [[nodiscard]] Split split(const std::string& name, shipscan::Worker& worker) const {
    const fs::path images = folder / (name + "-images-idx3-ubyte");
    const fs::path labels = folder / (name + "-labels-idx1-ubyte");
    worker.once_per_node([&] {
      for (const fs::path& file : {images, labels}) {
        const fs::path packed = file.string() + ".gz";
        if (!fs::exists(file) && !fs::exists(packed)) client.download(packed.filename(), packed);
      }
    });
    return {load(images, torch::kFloat32).sub_(73).div_(90).unsqueeze(1).to(worker.torch_device()),
            load(labels, torch::kInt64).to(worker.torch_device())};
  }
};

double accuracy(Net& model, const Split& test, shipscan::Worker& worker) {
  const torch::NoGradGuard no_gradients;
  const auto [begin, end] = worker.shard(test.labels.size(0));
  const torch::Tensor guesses = model.forward(test.images.slice(0, begin, end)).argmax(1);
  const torch::Tensor correct = worker.all_gather(guesses.eq(test.labels.slice(0, begin, end)));
  return correct.to(torch::kFloat64).mean().item<double>();
}

double train(const Dataset& dataset, int epochs, const fs::path& checkpoint, shipscan::Worker& worker) {
  constexpr std::int64_t kBatch = 64;  // Of all workers together.
  constexpr double kRate = 0.003;
  const Split data = dataset.split("train", worker);
  const Split test = dataset.split("t10k", worker);
  torch::manual_seed(worker.seed());
  const auto model = std::make_shared<Net>();
  model->to(worker.torch_device());
  worker.broadcast(*model);
  torch::optim::Adam optimizer(model->parameters(), kRate);

  const std::int64_t own_batch = std::max<std::int64_t>(kBatch / worker.size(), 1);
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const torch::Tensor order =
        torch::tensor(worker.shuffled_shard(data.labels.size(0), epoch)).to(worker.torch_device());
    const std::int64_t steps = order.size(0) / own_batch;
    for (std::int64_t step = 0; step < steps; ++step) {
      const double progress = (epoch + (static_cast<double>(step) / static_cast<double>(steps))) / epochs;
      optimizer.param_groups()[0].options().set_lr(kRate * (1 - progress));
      const torch::Tensor batch = order.narrow(0, step * own_batch, own_batch);
      const torch::Tensor loss = torch::cross_entropy_loss(model->forward(data.images.index_select(0, batch)),
                                                           data.labels.index_select(0, batch));
      optimizer.zero_grad();
      worker.backward(*model, loss);
      optimizer.step();
      if (worker.rank() == 0 && (step + 1) % (steps / 4 + 1) == 0) {
        std::cout << "epoch " << epoch + 1 << ", step " << step + 1 << " of " << steps << ": loss "
                  << std::setprecision(2) << loss.item<double>() << '\n';
      }
    }
  }
  if (worker.rank() == 0) torch::save(model, checkpoint.string());
  return accuracy(*model, test, worker);
}

int run(std::map<std::string, std::string> flags) {
  // With LibTorch's CUDA build, there is one worker for each GPU. With its CPU build, a GPU would be of no use.
  const bool use_gpus = at::Context::hasCUDART();
  const int workers = flags["--workers"].empty() ? (use_gpus ? 0 : 2) : std::stoi(flags["--workers"]);
  const shipscan::LaunchOptions options{.workers = workers, .use_gpus = use_gpus};
  const int epochs = std::stoi(flags["--epochs"]);
  const fs::path folder = flags["--data"];
  const std::string mirror = flags["--mirror"];
  const fs::path checkpoint = flags["--checkpoint"];

  try {
    const Dataset dataset{folder, HttpsClient(mirror)};
    shipscan::launch(options, [=](shipscan::Worker& worker) { return train(dataset, epochs, checkpoint, worker); });
  } catch (const shipscan::NotShippable& refusal) {
    std::cout << refusal.report() << "\nWith the client made on the worker:\n\n";
  }

  const std::vector<double> accuracies = shipscan::launch(options, [=](shipscan::Worker& worker) {
    return train(Dataset{folder, HttpsClient(mirror)}, epochs, checkpoint, worker);
  });
  std::cout << "test accuracy " << std::setprecision(3) << 100 * accuracies[0] << "% with " << accuracies.size()
            << (accuracies.size() == 1 ? " worker" : " workers") << "; saved " << checkpoint.string() << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  shipscan::init(argc, argv);
  std::map<std::string, std::string> flags{{"--workers", ""},
                                           {"--epochs", "1"},
                                           {"--data", "/usr/share/datasets/fashion-mnist"},
                                           {"--mirror", ""},
                                           {"--checkpoint", "fashion_net.pt"}};
  for (int i = 1; i < argc; i += 2) {
    if (!flags.contains(argv[i]) || i + 1 == argc) {
      std::cerr << "usage: data_parallel [--workers N] [--epochs N] [--data DIR] [--mirror URL] [--checkpoint FILE]\n";
      return 2;
    }
    flags[argv[i]] = argv[i + 1];
  }
  try {
    return run(flags);
  } catch (const std::exception& error) {
    std::cerr << "data_parallel: " << error.what() << '\n';
    return 1;
  }
}
