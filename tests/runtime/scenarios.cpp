// `scenarios NAME [ARGUMENT]` launches one task and prints what comes of it.
#include <mpi.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <numeric>
#include <shipscan/runtime.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

double learning_rate = 0.1;
double set_before_init = 0;
double untouched = 1;
std::mutex guard;
namespace settings {
std::map<std::string, std::vector<int>> layers{{"hidden", {64, 64}}};
}  // namespace settings

namespace {

using shipscan::Reduce;
using shipscan::Worker;

shipscan::LaunchOptions on_cpus(int workers) { return {.workers = workers, .use_gpus = false}; }

template <typename Result>
void print(const std::vector<Result>& results) {
  for (const Result& result : results) std::cout << result << '\n';
}

void collectives(const std::string& /*argument*/) {
  const std::vector<int> data{1, 2, 3, 4, 5, 6, 7};
  for (const int workers : {3, 1}) {
    print(shipscan::launch(on_cpus(workers), [&data](Worker& worker) {
      const auto [begin, end] = worker.shard(std::ssize(data));
      std::array sum{std::accumulate(data.begin() + begin, data.begin() + end, 0L)};
      std::array mean{static_cast<float>(worker.rank())};
      std::array least{static_cast<signed char>(-worker.rank())};
      std::string word = std::to_string(worker.rank()) + "!";
      worker.all_reduce(std::span{sum});
      worker.all_reduce(std::span{mean}, Reduce::mean);
      worker.all_reduce(std::span{least}, Reduce::min);
      worker.broadcast(std::span{word}, worker.size() - 1);
      return std::to_string(worker.rank()) + "/" + std::to_string(worker.size()) +
             " items=" + std::to_string(end - begin) + " sum=" + std::to_string(sum[0]) +
             " mean=" + std::to_string(mean[0]) + " min=" + std::to_string(least[0]) + " " + word;
    }));
  }
}

template <typename Items>
std::string joined(const Items& items) {
  std::string text;
  for (const auto& item : items) text += std::to_string(item) + " ";
  return text;
}

void shards(const std::string& count) {
  print(shipscan::launch(on_cpus(3), [count = std::stol(count)](Worker& worker) {
    return joined(worker.shuffled_shard(count, 0)) + "|" + joined(worker.shuffled_shard(count, 1)) + "|" +
           joined(worker.shuffled_shard(count, 0, 7)) + "|" + joined(std::array{worker.seed(), worker.seed(1)});
  }));
}

void gathers(const std::string& /*argument*/) {
  print(shipscan::launch(on_cpus(3), [](Worker& worker) {
    const std::vector<int> own(worker.rank(), worker.rank());
    return joined(worker.all_gather(worker.rank() / 2.0)) + "|" + joined(worker.all_gather(worker.rank() == 1)) + "|" +
           joined(worker.all_gather(std::span(own))) + "|" + joined(worker.all_gather(std::span<int>()));
  }));
}

// The ranks that are named never reach the second barrier.
void absent(const std::string& ranks) {
  shipscan::LaunchOptions options = on_cpus(4);
  options.timeout = std::chrono::seconds(ranks == "negative" ? -1 : 1);
  try {
    shipscan::launch(options, [ranks](Worker& worker) {
      MPI_Barrier(MPI_COMM_WORLD);  // However slowly they have started, the others are then on time.
      while (ranks.find(std::to_string(worker.rank())) != std::string::npos) pause();
      worker.barrier();
    });
  } catch (const shipscan::WorkerFailed& failure) {
    std::cout << "rank " << failure.rank() << ": " << failure.what() << '\n';
  }
}

// Rank 1 comes after the timeout has run out, while the roll is called; and then it works on after the other returns.
void slow(const std::string& /*argument*/) {
  shipscan::LaunchOptions options = on_cpus(2);
  options.timeout = std::chrono::milliseconds(1);
  print(shipscan::launch(options, [](Worker& worker) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (worker.rank() == 1) usleep(50'000);
    worker.barrier();
    if (worker.rank() == 1) usleep(2'500'000);
    return "finished";
  }));
}

void hosts(const std::string& journal) {
  print(shipscan::launch(on_cpus(2), [journal](Worker& worker) {
    std::array<char, 64> host{};
    gethostname(host.data(), host.size() - 1);
    worker.once_per_node([&] {
      usleep(200'000);
      std::ofstream(journal + host.data(), std::ios::app) << "prepared";
    });
    std::string seen;
    std::ifstream(journal + host.data()) >> seen;
    std::vector<double> sums(100'000, worker.rank());
    worker.all_reduce(std::span{sums});
    return host.data() + (" " + std::to_string(worker.local_rank())) + " " + seen + " " +
           std::to_string(static_cast<int>(sums.back()));
  }));
}

void output(const std::string& /*argument*/) {
  std::cout << "before\n";
  shipscan::launch(on_cpus(2), [](Worker& worker) {
    if (worker.rank() == 1) std::cout << "during\n";
  });
  print(shipscan::launch(on_cpus(1),
                         [text = std::string(100, 'v')](Worker&) { return std::string_view(text).substr(95); }));
}

void refused(const std::string& /*argument*/) {
  shipscan::launch(on_cpus(2), [log = std::tmpfile()](Worker&) { std::fputs("started", log); });
}

void bad_result(const std::string& /*argument*/) {
  (void)shipscan::launch(on_cpus(2), [](Worker& worker) { return worker.rank() == 1 ? std::tmpfile() : nullptr; });
}

// Pages that are only read take no memory.
std::span<char> zeros(std::size_t size) {
  return {static_cast<char*>(
              mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
          size};
}

void payload(const std::string& argument) {
  const std::span data = zeros(argument == "large" ? (std::size_t{1} << 31U) + 5000 : 20'000'000);
  data.back() = 'z';
  shipscan::LaunchOptions options = on_cpus(argument == "crowded" ? 1'000 : 2);
  if (argument == "budget") options.inspect.max_bytes = 1'000'000;
  const std::span shipped = argument == "crowded" ? zeros(std::size_t{1} << 33U) : data;
  for (int launches = argument == "twice" ? 2 : 1; launches > 0; --launches) {
    print(shipscan::launch(options, [shipped](Worker&) { return std::to_string(shipped.size()) + shipped.back(); }));
  }
}

void globals(const std::string& silenced) {
  static int calls = 0;
  learning_rate = 0.5 + calls++;
  settings::layers["hidden"][1] = 128;
  {
    const std::scoped_lock lock(guard);
  }
  shipscan::LaunchOptions options = on_cpus(1);
  if (!silenced.empty()) options.inspect.silence_paths = {silenced};
  print(shipscan::launch(options, [](Worker&) { return learning_rate + set_before_init + untouched; }));
}

struct Late {
  std::string name;
};

void late_declaration(const std::string& /*argument*/) {
  shipscan::declare_rebuilt<Late>("name", [] { return std::string("made"); });
  (void)shipscan::launch(on_cpus(1), [late = Late()](Worker&) { return late.name; });
}

// NOLINTBEGIN(concurrency-mt-unsafe)
void fail(const std::string& how, Worker& worker) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::array<float, 3> values{};
  if (how.starts_with("throw")) throw std::out_of_range("no such shard");
  if (how == "exit") std::exit(0);
  if (how == "crash") std::raise(SIGSEGV);
  if (how == "kill") std::raise(SIGKILL);
  if (how == "differ") worker.all_reduce(std::span{values});
}
// NOLINTEND(concurrency-mt-unsafe)

void fault(const std::string& how) {
  try {
    shipscan::launch(on_cpus(3), [how](Worker& worker) {
      worker.barrier();
      if (worker.rank() == (how == "throw-first" ? 0 : 1)) {
        std::cout << "failing" << std::endl;  // NOLINT(performance-avoid-endl)
        return fail(how, worker);
      }
      while (how == "throw-busy") pause();
      std::array<float, 2> values{};
      worker.all_reduce(std::span{values});
    });
  } catch (const shipscan::WorkerFailed& failure) {
    std::cout << "rank " << failure.rank() << ": " << failure.what() << std::endl;  // NOLINT(performance-avoid-endl)
  }
  print(shipscan::launch(on_cpus(1), [](Worker&) { return "again"; }));
}

void forever(const std::string& /*argument*/) {
  shipscan::launch(on_cpus(2), [](Worker& worker) {
    worker.barrier();
    if (worker.rank() == 0) std::cout << "running\n";
    while (worker.rank() == 0) pause();
    worker.barrier();
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(const std::string&)> scenarios{
      {"absent", absent},         {"gathers", gathers},
      {"shards", shards},         {"slow", slow},
      {"bad-result", bad_result}, {"collectives", collectives},
      {"fault", fault},           {"forever", forever},
      {"globals", globals},       {"hosts", hosts},
      {"late", late_declaration}, {"no-init", collectives},
      {"output", output},         {"payload", payload},
      {"refused", refused},       {"stops-early", collectives}};
  const std::string name = argc > 1 ? argv[1] : "";
  set_before_init = 10;
  if (name == "stops-early" && getenv("SHIPSCAN_DRIVER") != nullptr) {  // NOLINT(concurrency-mt-unsafe)
    std::cerr << "no licence\n";
    return 4;
  }
  if (name != "no-init") shipscan::init(argc, argv);
  try {
    scenarios.at(name)(argc > 2 ? argv[2] : "");
  } catch (const std::exception& error) {
    std::cout << "caught: " << error.what() << '\n';
    return 3;
  }
}
