#include "runtime/receivers.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "core/units.hpp"

namespace shipscan::runtime {
namespace {

std::string on_host(const RankFacts& rank) { return "on " + std::string(rank.host.data()); }

}  // namespace

void check_builds(std::span<const RankFacts> ranks) {
  const auto other =
      std::ranges::find_if(ranks, [&](const RankFacts& rank) { return rank.build != ranks.front().build; });
  if (other == ranks.end()) return;
  throw WorkerFailed(static_cast<int>(other - ranks.begin()),
                     on_host(*other) + " runs another build than worker 0; copy the same executable to every host");
}

void check_cuda(std::span<const RankFacts> ranks) {
  const auto broken = std::ranges::find(ranks, -1, &RankFacts::gpus);
  if (broken == ranks.end()) return;
  throw WorkerFailed(static_cast<int>(broken - ranks.begin()),
                     on_host(*broken) + " cannot use CUDA: " + broken->gpu_note.data() +
                         "; repair the driver, or train on the CPU with {.use_gpus = false}");
}

std::string describe_devices(std::span<const RankFacts> ranks) {
  const std::string workers = core::format_count(ranks.size(), "worker");
  if (const auto without = std::ranges::find(ranks, 0, &RankFacts::gpus); without != ranks.end()) {
    return workers + " on the CPU, since " + without->gpu_note.data() + " " + on_host(*without);
  }
  std::map<std::string, std::uint64_t> models;
  for (const RankFacts& rank : ranks) ++models[rank.gpu_note.data()];
  std::string gpus;
  for (const auto& [model, count] : models) {
    gpus += (gpus.empty() ? "" : " and ") + core::format_count(count, "GPU") + " (" + model + ")";
  }
  return workers + " on " + gpus;
}

native::Receiver receiver_of(std::span<const RankFacts> ranks) {
  const auto without = std::ranges::find(ranks, 0, &RankFacts::gpus);
  if (without == ranks.end()) return {};
  return {true, "worker " + std::to_string(without - ranks.begin()) + " " + on_host(*without)};
}

std::vector<core::Problem> node_problems(std::span<const RankFacts> ranks, std::uint64_t payload) {
  struct Node {
    std::uint64_t ranks = 0;
    std::set<Uuid> gpus;
    std::uint64_t memory = 0;
  };
  std::map<int, Node> nodes;
  for (const RankFacts& rank : ranks) {
    Node& node = nodes[rank.node];
    ++node.ranks;
    node.gpus.insert(rank.gpu);
    node.memory = std::max(node.memory, rank.memory_limit);
  }

  const bool on_gpus = !receiver_of(ranks).lacks_gpu;
  std::vector<core::Problem> problems;
  for (const auto& [first, node] : nodes) {
    const std::string workers =
        core::format_count(node.ranks, "worker") + " " + on_host(ranks[static_cast<std::size_t>(first)]);
    if (on_gpus && node.gpus.size() < node.ranks) {
      problems.push_back({Code::device_mismatch,
                          workers + " would share " + core::format_count(node.gpus.size(), "GPU"),
                          "start one worker for each GPU, or train on the CPU with {.use_gpus = false}"});
    }
    // Each holds the bytes and the objects made from them.
    if (const std::uint64_t needed = 2 * payload * node.ranks; needed > node.memory) {
      problems.push_back({Code::payload_too_large,
                          workers + " would need " + core::format_bytes(needed) + " for this, and may use " +
                              core::format_bytes(node.memory),
                          "have each worker load its own shard of the data, or start fewer on one node",
                          core::format_bytes(payload)});
    }
  }
  return problems;
}

}  // namespace shipscan::runtime
