#include <iostream>
#include <shipscan/torch.hpp>

int main() {
  std::cout << shipscan::inspect(torch::zeros({1000, 1000})[0]).to_json();  // unchecked here: the test checks the JSON
}
