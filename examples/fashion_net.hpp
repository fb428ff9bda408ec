// A small convolutional network for Fashion-MNIST, and its data as tensors.
#pragma once

#include <torch/nn.h>

#include <filesystem>

#include "idx_file.hpp"

struct Net : torch::nn::Module {
  torch::Tensor forward(torch::Tensor x) {
    x = torch::max_pool2d(torch::relu(conv1(x)), 2);
    x = torch::max_pool2d(torch::relu(conv2(x)), 2);
    return fc2(torch::relu(fc1(x.flatten(1))));
  }

  torch::nn::Conv2d conv1 = register_module("conv1", torch::nn::Conv2d(1, 16, 5));
  torch::nn::Conv2d conv2 = register_module("conv2", torch::nn::Conv2d(16, 32, 5));
  torch::nn::Linear fc1 = register_module("fc1", torch::nn::Linear(512, 128));
  torch::nn::Linear fc2 = register_module("fc2", torch::nn::Linear(128, 10));
};

inline torch::Tensor load(const std::filesystem::path& path, torch::Dtype dtype) {
  IdxFile idx = read_idx(path);
  return torch::from_blob(idx.bytes.data(), idx.shape, torch::kUInt8).to(dtype);
}
