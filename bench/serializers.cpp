// inspect, pack and unpack beside cereal, Boost.Serialization and memcpy. Each is named "work/workload/times", where
// `times` multiplies the workload's size.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/array.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/unordered_map.hpp>
#include <boost/serialization/vector.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <fstream>
#include <memory>
#include <optional>
#include <shipscan/shipscan.hpp>
#include <streambuf>
#include <string>
#include <vector>

#include "workloads.hpp"

namespace workloads {

template <typename Archive>
void serialize(Archive& archive, Record& record, std::uint32_t /*version*/) {
  archive & record.path & record.label & record.box;
}

}  // namespace workloads

namespace {

using Bytes = std::vector<std::byte>;
using benchmark::State;

class InMemory : public std::streambuf {
 public:
  explicit InMemory(Bytes& bytes) {
    auto* begin = reinterpret_cast<char*>(bytes.data());
    setp(begin, begin + bytes.size());
    setg(begin, begin, begin + bytes.size());
  }
};

// Twice what pack() needs is enough for either peer.
template <typename T>
Bytes buffer_for(const T& object) {
  return Bytes(2 * shipscan::inspect(object).total_bytes());
}

template <typename Archive, typename T>
void save(const T& object, Bytes& bytes) {
  InMemory memory(bytes);
  std::ostream out(&memory);
  Archive archive(out);
  archive & object;
}

template <typename Archive, typename T>
void peer_save(State& state, const T& object) {
  Bytes bytes = buffer_for(object);
  while (state.KeepRunning()) save<Archive>(object, bytes);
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
  save<cereal::BinaryOutputArchive>(object, bytes);
  time_loads(state, [&bytes] {
    InMemory memory(bytes);
    std::istream in(&memory);
    T copy;
    cereal::BinaryInputArchive{in}(copy);
    return copy;
  });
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

void copy_buffers(State& state, const std::vector<std::vector<float>>& buffers) {
  Bytes bytes = shipscan::pack(buffers);
  while (state.KeepRunning()) {
    std::byte* to = bytes.data();
    for (const std::vector<float>& buffer : buffers) {
      std::memcpy(to, buffer.data(), buffer.size() * sizeof(float));
      to += buffer.size() * sizeof(float);
    }
    benchmark::ClobberMemory();
  }
}

// A process makes each workload once, at its first use.
template <typename T>
void add(const std::string& name, std::size_t times, T (*make)(std::size_t), std::size_t size) {
  const auto object = std::make_shared<std::optional<T>>();
  const auto add_work = [&](const std::string& work, void (*run)(State&, const T&)) {
    benchmark::RegisterBenchmark(work + "/" + name + "/" + std::to_string(times), [=](State& state) {
      run(state, *object ? **object : object->emplace(make(times * size)));
    })->UseRealTime();
  };
  add_work("inspect", inspect<T>);
  add_work("pack", pack<T>);
  add_work("cereal_save", peer_save<cereal::BinaryOutputArchive, T>);
  if (times > 1) return;
  add_work("unpack", unpack<T>);
  add_work("boost_save", peer_save<boost::archive::binary_oarchive, T>);
  add_work("cereal_load", cereal_load<T>);
  if constexpr (std::is_same_v<T, decltype(workloads::bulk())>) add_work("memcpy", copy_buffers);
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
  benchmark::RegisterBenchmark("inspect/small/1", small_closure)->UseRealTime();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
