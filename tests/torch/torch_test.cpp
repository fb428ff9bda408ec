#include <gtest/gtest.h>
#include <torch/cuda.h>
#include <torch/nn.h>
#include <torch/optim.h>
#include <torch/serialize.h>

#include <filesystem>
#include <memory>
#include <shipscan/torch.hpp>
#include <span>
#include <string>
#include <vector>

#include "files/read_path.hpp"
#include "support/reports.hpp"
#include "support/resources.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

namespace nn = torch::nn;
namespace optim = torch::optim;

// Shapes, names and flags, beside the data.
constexpr std::uint64_t kBookkeeping = 300;

void expect_about(std::uint64_t bytes, std::uint64_t data) {
  EXPECT_GE(bytes, data);
  EXPECT_LE(bytes, data + kBookkeeping);
}

TEST(Tensors, ShowTheirDtypeShapeAndDevice) {
  const Report report = scan([batch = torch::zeros({8, 3, 5}, torch::kFloat16)] { return batch; });
  EXPECT_EQ(summary(report), "");
  EXPECT_EQ(node_at(report, "task.batch").detail, "float16[8, 3, 5] on cpu");
  expect_about(node_at(report, "task.batch").bytes, 240);
}

TEST(Tensors, AStorageIsChargedOnceAndItsOtherHoldersAreNamed) {
  const torch::Tensor whole = torch::zeros({1000, 500});
  const Report report = scan([row = whole[0], whole, same = whole] { return row + whole + same; });
  EXPECT_EQ(summary(report), "");
  expect_about(report.total_bytes(), whole.nbytes());
  EXPECT_EQ(node_at(report, "task.row").also_held_by, std::vector<std::string>{"task.whole"});
}

TEST(Tensors, ASliceThatDragsItsStorageIsOneWarningUntilItIsCloned) {
  const torch::Tensor slice = torch::zeros({10'000, 500}).slice(0, 0, 10);
  const Report report = scan([slice] { return slice.sum(); });
  EXPECT_EQ(summary(report), "oversized-view task.slice");
  EXPECT_EQ(report.findings().at(0).message, "a view of 20.0 kB drags along its whole storage of 20.0 MB");
  EXPECT_EQ(findings(slice.clone()), "");
}

TEST(Tensors, SlicesThatUseAllOfAStorageAreFine) { EXPECT_EQ(findings(torch::zeros({1000, 500}).split(10)), ""); }

TEST(Tensors, UndefinedEmptyMetaAndSparseOnesAreFine) {
  for (const torch::Tensor& tensor : {torch::Tensor(), torch::empty({0}), torch::empty({9000, 9000}, torch::kMeta)}) {
    EXPECT_EQ(findings(tensor), "");
    expect_about(payload(tensor), 0);
  }
  expect_about(payload(torch::eye(500).to_sparse()), std::uint64_t{500} * (8 + 8 + 4));
}

TEST(Tensors, AnUnknownLayoutIsRefused) {
  EXPECT_EQ(findings(torch::eye(4).to_sparse_csr()), "unsupported-type object");
}

TEST(Tensors, AGradientIsShippedButHistoryAndHooksAreNot) {
  const torch::Tensor weight = torch::ones({1000}).requires_grad_();
  const torch::Tensor loss = weight.sum();
  loss.backward();
  const Report report = scan([weight, loss, value = loss.detach()] { return weight + loss + value; });
  EXPECT_EQ(summary(report), "autograd-graph task.loss");
  expect_about(node_at(report, "task.weight.grad").bytes, 4000);

  const unsigned hook = weight.register_hook([](const torch::Tensor& gradient) { return gradient; });
  EXPECT_EQ(findings(weight), "autograd-graph object");
  weight.remove_hook(hook);
  EXPECT_EQ(findings(weight), "");
}

TEST(Tensors, PointersIntoTheirDataAndBlobsOverShippedDataCostNothingMore) {
  std::vector<float> values(10'000);
  const torch::Tensor blob = torch::from_blob(values.data(), {10'000});
  const torch::Tensor own = torch::zeros({10});
  const Report report =
      scan([first = own.data_ptr<float>(), &values, blob, own] { return first && values[0] != 0 ? blob : own; });
  EXPECT_EQ(summary(report), "");
  expect_about(report.total_bytes(), 40'040);
  EXPECT_EQ(findings(torch::from_blob(unreadable<float>(), {4})), "dangling-pointer object");
}

TEST(Tensors, AreNotChangedByLooking) {
  const torch::Tensor tensor = torch::zeros({4});
  const void* data = tensor.const_data_ptr();
  EXPECT_TRUE(scan(tensor).ok());
  EXPECT_EQ(tensor.const_data_ptr(), data);
  EXPECT_EQ(tensor.use_count(), 1U);
  EXPECT_EQ(tensor._version(), 0);
}

TEST(Tensors, OneOnAGpuNamesItsDevice) {
  if (!torch::cuda::is_available()) GTEST_SKIP() << "needs a GPU and LibTorch's CUDA build";
  const Report report = scan(torch::zeros({1000}, torch::kCUDA));
  EXPECT_EQ(report.tree().detail, "float32[1000] on cuda:0");
  expect_about(report.total_bytes(), 4000);
}

struct Block : nn::Module {
  torch::Tensor forward(const torch::Tensor& x) { return head(features->forward(x).flatten(1)); }

  nn::Sequential features = register_module(
      "features", nn::Sequential(nn::Conv2d(1, 8, 3), nn::BatchNorm2d(8), nn::Functional(torch::relu), nn::Dropout()));
  nn::Linear head = register_module("head", nn::Linear(8 * 6 * 6, 100));
  Log log{nullptr};
};

template <typename Optimizer>
std::shared_ptr<Optimizer> after_one_step(Block& model, const auto& options) {
  auto optimizer = std::make_shared<Optimizer>(model.parameters(), options);
  optimizer->step([&] {
    optimizer->zero_grad();
    torch::Tensor loss = model.forward(torch::rand({2, 1, 8, 8})).sum();
    loss.backward();
    return loss;
  });
  optimizer->zero_grad();
  return optimizer;
}

void expect_every_tensor_under_its_name(const nn::Module& model) {
  const Report report = scan(model, {.name = "model"});
  EXPECT_EQ(summary(report), "");
  for (const auto& tensors : {model.named_parameters(), model.named_buffers()}) {
    for (const auto& tensor : tensors) {
      const SizeNode& node = node_at(report, "model." + tensor.key());
      expect_about(node.bytes, tensor->nbytes());
      EXPECT_EQ(node.count, 1U) << tensor.key();
    }
  }
}

TEST(Modules, EveryParameterAndBufferIsUnderItsOwnName) {
  expect_every_tensor_under_its_name(Block());
  expect_every_tensor_under_its_name(*nn::LSTM(nn::LSTMOptions(4, 8).num_layers(2)));
  expect_every_tensor_under_its_name(*nn::AdaptiveLogSoftmaxWithLoss(16, 20, std::vector<std::int64_t>{5, 10}));
  expect_every_tensor_under_its_name(*nn::Transformer(nn::TransformerOptions(8, 2, 2, 2).dim_feedforward(16)));
}

TEST(Modules, TheLargestRowIsAParameter) { EXPECT_EQ(scan(Block()).largest(1).at(0).path, "Block.head.weight"); }

TEST(Modules, AHandleInAChildIsFoundByTheChildsName) {
  const auto block = std::make_shared<Block>();
  block->log = Log();
  const nn::Sequential model({{"encoder", block}});
  EXPECT_EQ(findings(model, {.name = "model"}), "file-handle model.encoder.log.file");
}

TEST(Optimizers, StateGoesByParameterNameWhicheverIsCapturedFirst) {
  const auto model = std::make_shared<Block>();
  const auto adam = after_one_step<optim::Adam>(*model, optim::AdamOptions());
  const std::uint64_t weight = model->head->weight.nbytes();
  for (const Report& report :
       {scan([model, adam] { return model && adam; }), scan([adam, model] { return model && adam; })}) {
    EXPECT_EQ(summary(report), "");
    expect_about(node_at(report, "task.model.head.weight").bytes, weight);
    expect_about(node_at(report, "task.adam.state['head.weight']").bytes, 2 * weight);
    EXPECT_EQ(node_at(report, "task.adam.state['head.weight']").type, "torch::optim::AdamParamState");
    EXPECT_EQ(report.largest(1).at(0).path, "task.adam.state['head.weight']");
  }
}

template <typename Value>
Report saved(const Value& value) {
  const std::filesystem::path file = testing::TempDir() + "shipscan-" + std::to_string(getpid());
  torch::save(value, file.string());
  Report report = checked(files::read_path(file, {.name = "saved"}));
  EXPECT_EQ(report.total_bytes(), std::filesystem::file_size(file));
  std::filesystem::remove(file);
  return report;
}

TEST(SavedArchives, AreBrokenDownByTheNamesOfParametersAndBuffers) {
  const nn::Sequential model(nn::Conv2d(3, 16, 3), nn::BatchNorm2d(16), nn::Linear(64, 100));
  const Report report = saved(model);
  for (const auto& tensors : {model->named_parameters(), model->named_buffers()}) {
    for (const auto& each : tensors) EXPECT_EQ(node_at(report, "saved." + each.key() + ".data").bytes, each->nbytes());
  }
  EXPECT_EQ(summary(report), "");
  EXPECT_EQ(summary(saved(torch::ones({1000, 250})[0])), "oversized-view saved.0");
}

TEST(Optimizers, EachOfLibTorchsIsReadWithoutItsModel) {
  Block model;
  const std::uint64_t weight = model.head->weight.nbytes();
  for (const std::shared_ptr<optim::Optimizer>& optimizer : std::vector<std::shared_ptr<optim::Optimizer>>{
           after_one_step<optim::SGD>(model, optim::SGDOptions(0.1).momentum(0.9)),
           after_one_step<optim::AdamW>(model, optim::AdamWOptions()),
           after_one_step<optim::Adagrad>(model, optim::AdagradOptions()),
           after_one_step<optim::RMSprop>(model, optim::RMSpropOptions()),
           after_one_step<optim::LBFGS>(model, optim::LBFGSOptions().max_iter(2))}) {
    const optim::StepLR schedule(*optimizer, 10);
    const Report report = scan(schedule);
    EXPECT_EQ(summary(report), "") << report;
    EXPECT_GT(report.total_bytes(), 2 * weight);
  }
}

TEST(PackTensors, IdentityAndSharedStorageSurvive) {
  const torch::Tensor whole = torch::arange(12.0).reshape({3, 4});
  std::vector<float> values{1, 2};
  const torch::Tensor weight = torch::ones({2}).requires_grad_();
  (weight * 3).sum().backward();
  const auto task = [column = whole.select(1, 2), whole, same = whole, blob = torch::from_blob(values.data(), {2}),
                     &values, weight, sparse = torch::eye(3).to_sparse(), first = whole.data_ptr<float>(),
                     conjugate = torch::complex(whole[0], whole[1]).conj()] {
    column[1] = -1;
    values[1] = 5;
    return text(whole[1][2].item<float>(), same.is_same(whole), blob[1].item<float>(), weight.requires_grad(),
                weight.grad()[0].item<float>(), sparse.to_dense().sum().item<float>(), first == whole.data_ptr<float>(),
                torch::imag(conjugate)[0].item<float>());
  };
  EXPECT_EQ(run_elsewhere(task), "-1 1 5 1 3 3 1 -4");
}

TEST(PackTensors, ABlobOutlivesItsHandle) {
  std::vector<float> values{1, 2};
  const torch::Tensor copy = *unpack<torch::Tensor>(packed(torch::from_blob(values.data(), {2})));
  const std::vector<float> in_its_place(2, 9);
  EXPECT_EQ(copy.sum().item<float>(), 3) << in_its_place[0];
}

TEST(PackTensors, OneOnAGpuArrivesOnAGpu) {
  if (!torch::cuda::is_available()) GTEST_SKIP() << "needs a GPU and LibTorch's CUDA build";
  const auto task = [x = torch::arange(6.0, torch::kCUDA).slice(0, 2)] {
    return text(x.device(), x.sum().item<float>());
  };
  EXPECT_EQ(run_elsewhere(task), "cuda:0 14");
}

TEST(PackModules, TrainingGoesOnElsewhereWithTheSameLosses) {
  const auto model = std::make_shared<Block>();
  const auto adam = std::make_shared<optim::Adam>(model->parameters(), 0.01);
  const auto train = [adam, model, schedule = std::make_shared<optim::StepLR>(*adam, 2, 0.5),
                      inputs = torch::rand({16, 1, 8, 8}), labels = torch::randint(100, {16})] {
    torch::manual_seed(1);  // For the dropout.
    std::ostringstream losses;
    for (int step = 0; step < 5; ++step) {
      adam->zero_grad();
      const torch::Tensor loss = torch::cross_entropy_loss(model->forward(inputs), labels);
      loss.backward();
      adam->step();
      schedule->step();
      losses << std::hexfloat << loss.item<float>() << ' ';
    }
    return losses.str();
  };
  const std::string first = train();
  const std::string elsewhere = run_elsewhere(train);
  EXPECT_EQ(elsewhere, train());
  EXPECT_NE(elsewhere, first);
}

}  // namespace
}  // namespace shipscan::test
