// `own_mpi HOW` starts and ends MPI by itself, in one of the ways that programs do.
#include <mpi.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <shipscan/runtime.hpp>
#include <span>
#include <string>

namespace {

int count_ranks(shipscan::Worker& worker) {
  std::array ours{1};
  int theirs = 1;
  worker.all_reduce(std::span{ours});
  MPI_Allreduce(MPI_IN_PLACE, &theirs, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return (10 * ours[0]) + theirs;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string how = argv[1];
  int provided = 0;
  if (how == "after") shipscan::init(argc, argv);
  if (how == "at-exit") {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    std::atexit([] { MPI_Finalize(); });
  } else {
    MPI_Init(&argc, &argv);
  }
  shipscan::init(argc, argv);
  if (how == "too-early") MPI_Finalize();
  try {
    const shipscan::LaunchOptions options{.workers = 2, .use_gpus = false};
    if (how == "in-task") shipscan::launch(options, [](shipscan::Worker&) { MPI_Finalize(); });
    for (const int counts : shipscan::launch(options, count_ranks)) std::cout << counts << '\n';
  } catch (const std::exception& error) {
    std::cout << "caught: " << error.what() << '\n';
  }
  if (how != "at-exit" && how != "too-early") MPI_Finalize();
  std::cout << "done\n";
}
