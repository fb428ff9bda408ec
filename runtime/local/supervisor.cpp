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
#include <fstream>
#include <iostream>
#include <new>
#include <optional>
#include <string>

#include "runtime/local/channel.hpp"
#include "runtime/local/launcher.hpp"
#include "runtime/local/memfd_message.hpp"
#include "runtime/local/spawn.hpp"
#include "runtime/mpi_lifetime.hpp"
#include "runtime/world.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): init() comes before any thread

namespace shipscan::runtime {
namespace {

int rank_from_launcher() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID"}) {
    if (const char* value = std::getenv(name)) return std::stoi(value);
  }
  std::fputs("shipscan: the MPI launcher did not tell this worker its rank\n", stderr);
  _exit(1);
}

enum class Stage : std::uint8_t { before_init, working, finished };

// What a worker and its supervisor share. Its memory is mapped in both, and never freed.
struct Link {
  Descriptor driver;
  int rank;
  std::atomic<Stage> stage = Stage::before_init;
};

Link*& link_to_driver() {
  static Link* link = nullptr;
  return link;
}

// MPICH removes its shared memory's file only in MPI_Finalize, which a failed launch never reaches. By now every rank
// has mapped it.
void unlink_shared_memory_of_mpich() {
  std::ifstream mappings("/proc/self/maps");
  for (std::string word; mappings >> word;) {
    if (word.starts_with("/dev/shm/mpich_shm_")) unlink(word.c_str());
  }
}

[[noreturn]] void work(Link& link, const Message& welcome, const detail::RootType& entry) {
  // The driver ends the launch at once, even if other ranks are busy computing.
  const auto witness = [&link](const Failure& failure) {
    send_message(link.driver, Message::Kind::failure, failure.rank, failure.cause);
    while (true) pause();
  };
  std::optional<World> world;
  try {
    if (world.emplace(entry, witness).rank() == 0) {
      unlink_shared_memory_of_mpich();
      const MemfdMessage job(welcome.descriptors.at(2));
      const std::vector<Bytes> results = world->run({job.parts().at(0), job.parts().at(1), welcome.number != 0});
      const Descriptor memfd = write_memfd_message({results.begin(), results.end()});
      send_message(link.driver, Message::Kind::results, 0, {}, std::array{memfd.get()});
      end_mpi();
    } else {
      world->serve();
    }
  } catch (const std::exception& error) {
    witness({link.rank, std::string("failed: ") + error.what()});
  }
  link.stage = Stage::finished;
  std::exit(0);
}

[[noreturn]] void supervise(const Link& link, pid_t worker) {
  constexpr int kPollMilliseconds = 10;
  pollfd watched{link.driver.get(), POLLRDHUP, 0};
  int status = 0;
  while (waitpid(worker, &status, WNOHANG) == 0) {
    if (poll(&watched, 1, kPollMilliseconds) <= 0) continue;
    kill(worker, SIGKILL);
    waitpid(worker, nullptr, 0);
    _exit(1);
  }
  if (link.stage == Stage::before_init) {  // The driver will show what mpirun has printed.
    if (WIFSIGNALED(status)) std::fprintf(stderr, "worker %d %s\n", link.rank, describe_end(status).c_str());
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
  }
  const bool finished = link.stage == Stage::finished;
  if (finished && status == 0) {
    send_message(link.driver, Message::Kind::done, link.rank);
    _exit(0);
  }
  send_message(link.driver, Message::Kind::failure, link.rank,
               describe_end(status) + (finished            ? " after the task had returned"
                                       : WIFEXITED(status) ? " before the task returned"
                                                           : ""));
  poll(&watched, 1, -1);  // Or mpirun would kill the others, and their deaths might be heard of first.
  _exit(1);
}

}  // namespace

void split_if_started_as_local_worker() {
  const char* name = std::getenv(kDriverVariable);
  if (name == nullptr) return;
  void* shared = mmap(nullptr, sizeof(Link), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked_call(shared == MAP_FAILED ? -1 : 0, "start a worker");
  const Link& link = *(link_to_driver() = new (shared) Link{connect_to_driver(name), rank_from_launcher()});
  if (!link.driver) _exit(1);

  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const pid_t supervisor = getpid();
  const pid_t worker = checked_call(fork(), "start a worker");
  if (worker != 0) supervise(link, worker);

  std::signal(SIGCHLD, on_child);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
}

void become_local_worker_if_started_as_one(const detail::RootType& entry) {
  if (link_to_driver() == nullptr) return;
  Link& link = *link_to_driver();
  unsetenv(kDriverVariable);
  link.stage = Stage::working;
  const bool greeted = send_message(link.driver, Message::Kind::hello, link.rank);
  const auto welcome = greeted ? receive_message(link.driver) : std::nullopt;
  if (!welcome) _exit(1);

  // What main() has printed so far, the driver has printed too. From here on, output goes where the driver's does.
  std::cout.flush();
  std::fflush(nullptr);
  dup2(welcome->descriptors.at(0).get(), STDOUT_FILENO);
  dup2(welcome->descriptors.at(1).get(), STDERR_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  work(link, *welcome, entry);
}

}  // namespace shipscan::runtime

// NOLINTEND(concurrency-mt-unsafe)
