#include "runtime/job.hpp"

#include <unistd.h>

#include <algorithm>

#include "host/cgroup.hpp"
#include "native/plan/planner.hpp"
#include "runtime/gpu.hpp"

namespace shipscan::runtime {

RankFacts own_facts(int node, int local_rank, bool ask_for_gpus) {
  RankFacts facts{.node = node, .gpus = ask_for_gpus ? gpu_count() : 0};
  facts.build = native::Planner::fingerprint(native::Planner::current()->program().executable());
  const auto installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  facts.memory_limit = std::min(installed, host::cgroup_memory_limit().value_or(installed));
  if (facts.gpus > 0) facts.gpu = gpu_uuid(gpu_for(local_rank));
  gethostname(facts.host.data(), facts.host.size() - 1);
  return facts;
}

}  // namespace shipscan::runtime
