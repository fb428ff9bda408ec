#include "runtime/local/supervisor.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include "runtime/local/channel.hpp"
#include "runtime/local/launcher.hpp"
#include "runtime/local/memfd_message.hpp"
#include "runtime/world.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): init() comes before any thread

namespace shipscan::runtime {
namespace {

int rank_from_launcher() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID"}) {
    if (const char* value = std::getenv(name)) return std::stoi(value);
  }
  std::cerr << "shipscan: the MPI launcher did not tell this worker its rank\n";
  _exit(1);
}

[[noreturn]] void work(const Descriptor& driver, const Message& welcome, const detail::RootType& entry,
                       std::atomic<bool>& finished) {
  // The driver ends the launch at once, even if other ranks are busy computing.
  const auto witness = [&driver](const Failure& failure) {
    send_message(driver, Message::Kind::failure, failure.rank, failure.cause);
    while (true) pause();
  };
  World world(entry, witness);
  try {
    if (world.rank() == 0) {
      const MemfdMessage job(welcome.descriptors.at(2));
      const std::vector<Bytes> results = world.run({job.parts().at(0), job.parts().at(1), welcome.number != 0});
      const Descriptor memfd = write_memfd_message({results.begin(), results.end()});
      send_message(driver, Message::Kind::results, 0, {}, std::array{memfd.get()});
      world.stop();
    } else {
      world.serve();
    }
  } catch (const std::exception& error) {
    witness({world.rank(), std::string("failed: ") + error.what()});
  }
  finished = true;
  std::exit(0);
}

[[noreturn]] void supervise(const Descriptor& driver, pid_t worker, int rank, const std::atomic<bool>& finished) {
  constexpr int kPollMilliseconds = 10;
  pollfd watched{driver.get(), POLLIN, 0};  // The driver says nothing more, so anything here is its end.
  int status = 0;
  while (waitpid(worker, &status, WNOHANG) == 0) {
    if (poll(&watched, 1, kPollMilliseconds) <= 0) continue;
    kill(worker, SIGKILL);
    waitpid(worker, nullptr, 0);
    _exit(1);
  }
  if (finished && status == 0) {
    send_message(driver, Message::Kind::done, rank);
    _exit(0);
  }
  send_message(driver, Message::Kind::failure, rank,
               describe_end(status) + (finished            ? " after the task had returned"
                                       : WIFEXITED(status) ? " before the task returned"
                                                           : ""));
  poll(&watched, 1, -1);  // Or mpirun would kill the others, and their deaths might be heard of first.
  _exit(1);
}

}  // namespace

void become_local_worker_if_started_as_one(const detail::RootType& entry) {
  const char* name = std::getenv(kDriverVariable);
  if (name == nullptr) return;
  const int rank = rank_from_launcher();
  const Descriptor driver = connect_to_driver(name);
  unsetenv(kDriverVariable);
  const auto welcome = send_message(driver, Message::Kind::hello, rank) ? receive_message(driver) : std::nullopt;
  if (!welcome) _exit(1);

  // What main() has printed so far, the driver has printed too. From here on, output goes where the driver's does.
  std::cout.flush();
  std::fflush(nullptr);
  dup2(welcome->descriptors.at(0).get(), STDOUT_FILENO);
  dup2(welcome->descriptors.at(1).get(), STDERR_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);

  void* shared = mmap(nullptr, sizeof(std::atomic<bool>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked_call(shared == MAP_FAILED ? -1 : 0, "start a worker");
  auto& finished = *new (shared) std::atomic<bool>(false);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const pid_t supervisor = getpid();
  const pid_t worker = checked_call(fork(), "start a worker");
  if (worker != 0) supervise(driver, worker, rank, finished);

  std::signal(SIGCHLD, on_child);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
  work(driver, *welcome, entry, finished);
}

}  // namespace shipscan::runtime

// NOLINTEND(concurrency-mt-unsafe)
