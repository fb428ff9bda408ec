// inspect, pack and unpack beside their peers. Each is named "work/workload/times", where `times` multiplies the
// workload's size.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <fstream>
#include <memory>
#include <optional>
#include <shipscan/shipscan.hpp>
#include <string>
#include <vector>

#include "peers.hpp"
#include "workloads.hpp"

namespace {

using benchmark::State;
using peers::Bytes;

// No peer spends more on an element than pack() does.
template <typename T>
Bytes buffer_for(const T& object) {
  constexpr std::size_t kHeaders = 4096;
  return Bytes(shipscan::inspect(object).total_bytes() + kHeaders);
}

template <typename T, void (*Save)(const T&, Bytes&)>
void peer_save(State& state, const T& object) {
  Bytes bytes = buffer_for(object);
  while (state.KeepRunning()) {
    Save(object, bytes);
    benchmark::DoNotOptimize(bytes.data());
    benchmark::ClobberMemory();
  }
}

// No copy is destroyed on the clock, and the next one starts from the same heap.
template <typename Load>
void time_loads(State& state, Load load) {
  while (state.KeepRunning()) {
    {
      auto copy = load();
      benchmark::DoNotOptimize(copy);
      state.PauseTiming();
    }
    malloc_trim(0);
    state.ResumeTiming();
  }
}

template <typename T>
void cereal_load(State& state, const T& object) {
  Bytes bytes = buffer_for(object);
  peers::cereal_save(object, bytes);
  time_loads(state, [&bytes] { return peers::cereal_load<T>(bytes); });
}

double status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kilobytes;
  }
  return kilobytes * 1024;
}

template <typename T>
void inspect(State& state, const T& object) {
  benchmark::DoNotOptimize(shipscan::inspect(object));
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
  const double before = status_bytes("VmRSS:");
  benchmark::DoNotOptimize(shipscan::inspect(object));
  const double peak = status_bytes("VmHWM:");
  while (state.KeepRunning()) benchmark::DoNotOptimize(shipscan::inspect(object));
  state.counters["extra_bytes"] = peak - before;
}

template <typename T>
void pack(State& state, const T& object) {
  Bytes bytes = shipscan::pack(object);
  while (state.KeepRunning()) shipscan::pack(object, bytes);
}

template <typename T>
void unpack(State& state, const T& object) {
  const Bytes bytes = shipscan::pack(object);
  time_loads(state, [&bytes] { return shipscan::unpack<T>(bytes); });
}

// A process makes each workload once, at its first use.
template <typename T>
void add(const std::string& name, std::size_t times, T (*make)(std::size_t), std::size_t size) {
  const auto object = std::make_shared<std::optional<T>>();
  const auto add_work = [&](const std::string& work, void (*run)(State&, const T&)) {
    benchmark::RegisterBenchmark(work + "/" + name + "/" + std::to_string(times), [=](State& state) {
      run(state, *object ? **object : object->emplace(make(times * size)));
    });
  };
  add_work("inspect", inspect<T>);
  add_work("pack", pack<T>);
  add_work("loop_save", peer_save<T, peers::loop_save>);
  if (times > 1) return;
  add_work("unpack", unpack<T>);
  add_work("cereal_save", peer_save<T, peers::cereal_save>);
  add_work("boost_save", peer_save<T, peers::boost_save>);
  add_work("cereal_load", cereal_load<T>);
}

void small_closure(State& state) {
  const auto task = [rate = 0.1, epochs = 10, layers = std::vector{64, 64}, name = std::string("run")] {
    return rate * epochs * static_cast<double>(layers.size() + name.size());
  };
  benchmark::DoNotOptimize(shipscan::inspect(task));
  while (state.KeepRunning()) benchmark::DoNotOptimize(shipscan::inspect(task));
}

}  // namespace

int main(int argc, char** argv) {
  for (const std::size_t times : {1, 10}) {
    add("records", times, workloads::records, 1'000'000);
    add("vocab", times, workloads::vocab, 1'000'000);
    add("bulk", times, workloads::bulk, 64);
  }
  benchmark::RegisterBenchmark("inspect/small/1", small_closure);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
