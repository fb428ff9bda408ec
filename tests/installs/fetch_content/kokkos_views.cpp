// `views pack` writes a task with Kokkos views to standard output, `views run` runs the one on standard input, and
// `views here` runs it without a trip. `views refused` prints the report on views that cannot travel.
#if __has_include(<Kokkos_Core.hpp>)  // The linters' environment has no Kokkos.

#include <Kokkos_Core.hpp>
#include <iostream>
#include <iterator>
#include <shipscan/shipscan.hpp>
#include <span>
#include <string>
#include <vector>

namespace {

using Host = Kokkos::HostSpace;
using Grid = Kokkos::View<double**, Host>;

Grid numbered() {
  Grid grid("grid", 30, 20);
  for (std::size_t i = 0; i < grid.size(); ++i) grid.data()[i] = static_cast<double>(i);
  return grid;
}

auto make_task() {
  const Grid grid = numbered();
  const Kokkos::View<int* [3], Kokkos::LayoutLeft, Host> left("left", 5);  // NOLINT(modernize-avoid-c-arrays)
  left(4, 1) = 9;
  return [grid, same = grid, left, column = Kokkos::subview(numbered(), Kokkos::ALL, 2),
          constant = Kokkos::View<const double**, Host>(numbered()), none = Grid()] {
    grid(29, 19) += 0.5;
    std::cout << same.label() << ' ' << same(29, 19) << ' ' << left(4, 1) << ' ' << left.extent(0) << ' ' << column(7)
              << ' ' << constant(3, 4) << ' ' << none.size();
  };
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argv[argc - 1];
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (mode == "here") make_task()();
  if (mode == "pack") {
    const std::vector<std::byte> bytes = shipscan::pack(make_task());
    std::cout.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  if (mode == "run") {
    const std::string bytes(std::istreambuf_iterator<char>(std::cin), {});
    (*shipscan::unpack<decltype(make_task())>(std::as_bytes(std::span(bytes))))();
  }
  if (mode == "refused") {
    std::vector<double> memory(6);
    const Grid grid = numbered();
    const auto task = [grid, row = Kokkos::subview(grid, 3, Kokkos::ALL), borrowed = Grid(memory.data(), 2, 3)] {
      return grid.size() + row.size() + borrowed.size();
    };
    std::cout << shipscan::inspect(task).to_json();  // unchecked here: the test checks the JSON
  }
}

#endif
