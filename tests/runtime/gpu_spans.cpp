// `gpu_spans NAME [ARGUMENT]` launches a task on GPUs, real ones or the stand-in's, and prints what comes of it.
#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <map>
#include <memory>
#include <shipscan/runtime.hpp>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "runtime/means.hpp"

namespace {

using shipscan::Reduce;
using shipscan::Worker;

template <typename T>
class OnGpu {
 public:
  explicit OnGpu(T value) {
    void* address = nullptr;
    cudaMalloc(&address, sizeof value);
    memory.reset(address, cudaFree);
    cudaMemcpy(address, &value, sizeof value, cudaMemcpyHostToDevice);
  }

  [[nodiscard]] std::span<T> span() const { return {static_cast<T*>(memory.get()), 1}; }

  [[nodiscard]] T value() const {
    T value{};
    cudaMemcpy(&value, memory.get(), sizeof value, cudaMemcpyDeviceToHost);
    return value;
  }

  std::shared_ptr<void> memory;
};

template <typename Task>
void print(const shipscan::LaunchOptions& options, const Task& task) {
  for (const auto& result : shipscan::launch(options, task)) std::cout << result << '\n';
}

std::string collectives(Worker& worker) {
  if (!worker.device()) return "no GPU";
  const int own = worker.rank() + 1;
  const OnGpu<float> sum(static_cast<float>(own));
  const OnGpu<double> mean(own);
  const OnGpu<std::int64_t> least(-own);
  const OnGpu<std::int64_t> most(own);
  const OnGpu<int> last(own);
  worker.all_reduce(sum.span());
  worker.all_reduce(mean.span(), Reduce::mean);
  worker.all_reduce(least.span(), Reduce::min);
  worker.all_reduce(most.span(), Reduce::max);
  worker.broadcast(last.span(), worker.size() - 1);
  int current = -1;
  cudaGetDevice(&current);
  std::ostringstream seen;
  seen << "device=" << *worker.device() << " current=" << current << " sum=" << sum.value() << " mean=" << mean.value()
       << " min=" << least.value() << " max=" << most.value() << " last=" << last.value();
  return seen.str();
}

// What Worker::backward() does with a GPU's buckets, which here needs no CUDA build of LibTorch.
std::string buckets(Worker& worker) {
  namespace runtime = shipscan::runtime;
  if (!worker.device()) return "no GPU";
  runtime::Group group(MPI_COMM_WORLD, worker.local_rank(), [](const runtime::Failure& /*failure*/) {});
  group.take_gpu(*worker.device());
  runtime::Means means(group, {.kind = runtime::Call::Kind::gradients, .on_gpu = true});
  std::vector<OnGpu<float>> gradients;
  std::thread([&] {
    cudaSetDevice(*worker.device());
    for (const int scale : {1, 10, 100}) {
      gradients.emplace_back(static_cast<float>(scale * (worker.rank() + 1)));
      means.add({gradients.back().memory, 1, shipscan::detail::Number::f32, runtime::Stream{}});
      means.poll();
    }
  }).join();
  means.finish();
  std::ostringstream seen;
  for (const OnGpu<float>& gradient : gradients) seen << gradient.value() << ';';
  return seen.str();
}

void fault(const std::string& how) {
  try {
    shipscan::launch({.timeout = std::chrono::seconds(how == "timeout" ? 1 : 0)}, [how](Worker& worker) {
      const OnGpu<float> value(1);
      worker.all_reduce(value.span());
      if (how == "throw" && worker.rank() == 1) throw std::out_of_range("no such shard");
      worker.all_reduce(value.span());
    });
  } catch (const shipscan::WorkerFailed& failure) {
    std::cout << failure.what() << '\n';
  }
  print({.use_gpus = false}, [](Worker&) { return "again"; });
}

int gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void fork_after_a_launch(const std::string& /*argument*/) {
  print({}, [](Worker& worker) { return worker.device() ? "launched" : "no GPU"; });
  const pid_t child = fork();
  if (child == 0) _exit(gpu_count());
  int status = 0;
  waitpid(child, &status, 0);
  std::cout << "the child sees " << WEXITSTATUS(status) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  shipscan::init(argc, argv);
  const std::map<std::string, void (*)(const std::string&)> scenarios{
      {"buckets", [](const std::string&) { print({}, buckets); }},
      {"collectives", [](const std::string&) { print({}, collectives); }},
      {"counted", [](const std::string& more) { print({.workers = gpu_count() + std::stoi(more)}, collectives); }},
      {"fault", fault},
      {"fork", fork_after_a_launch}};
  try {
    scenarios.at(argv[1])(argc > 2 ? argv[2] : "");
  } catch (const std::exception& error) {
    std::cout << "caught: " << error.what() << '\n';
  }
}
