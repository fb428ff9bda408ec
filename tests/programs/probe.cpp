// Prints the report on one closure. The tests build it with and without the debug info that it needs.
#include <cstdio>
#include <functional>
#include <iostream>
#include <memory>
#include <shipscan/shipscan.hpp>
#include <vector>

namespace {

struct Store {
  virtual ~Store() = default;
};

struct Disk : Store {
  std::vector<int> index{1, 2, 3};
  std::FILE* file = stdin;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::remove(argv[1]) != 0) return 1;  // As a rebuild would, while the job runs.
  const std::shared_ptr<Store> store = std::make_shared<Disk>();
  const std::function<bool()> hook = [trace = stderr] { return trace != nullptr; };
  const std::function<bool()> twin = [number = long{argc}] { return number != 0; };
  const auto task = [store, hook, twin] { return store && hook() && twin(); };
  std::cout << shipscan::inspect(task).to_json();  // unchecked here: the test checks the JSON
}
