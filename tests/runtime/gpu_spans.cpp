// Reduces GPU memory over one worker for each GPU. `gpu_spans crowded` asks for one worker more.
#include <cuda_runtime_api.h>

#include <iostream>
#include <shipscan/runtime.hpp>
#include <span>

int main(int argc, char** argv) {
  shipscan::init(argc, argv);
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cout << "no GPU";
    return 0;
  }
  const auto task = [](shipscan::Worker& worker) {
    int current = -1;
    float value = 1;
    void* memory = nullptr;
    cudaGetDevice(&current);
    cudaMalloc(&memory, sizeof value);
    cudaMemcpy(memory, &value, sizeof value, cudaMemcpyHostToDevice);
    worker.all_reduce(std::span(static_cast<float*>(memory), 1));
    worker.broadcast(std::span(static_cast<float*>(memory), 1), worker.size() - 1);
    cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost);
    cudaFree(memory);
    return current == worker.local_rank() && worker.device() == current && value == static_cast<float>(worker.size());
  };
  try {
    for (const bool right : shipscan::launch({.workers = argc > 1 ? gpus + 1 : 0}, task)) std::cout << right;
  } catch (const shipscan::NotShippable& refusal) {
    std::cout << refusal.what();
  }
}
