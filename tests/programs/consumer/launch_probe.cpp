#include <array>
#include <iostream>
#include <shipscan/runtime.hpp>
#include <span>
#include <vector>

int main(int argc, char** argv) {
  shipscan::init(argc, argv);
  const std::vector<double> results = shipscan::launch({.workers = 2, .use_gpus = false}, [](shipscan::Worker& worker) {
    std::array sums{worker.rank() + 1.0};
    worker.all_reduce(std::span{sums});
    return sums[0];
  });
  std::cout << results[0] << ' ' << results[1] << '\n';
}
