#include "runtime/job.hpp"

#include <unistd.h>

#include <algorithm>

#include "host/cgroup.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::runtime {

RankFacts own_facts(int node, const GpuList& seen, int gpu) {
  RankFacts facts{.node = node, .gpus = seen.broken ? -1 : seen.count, .gpu_note = seen.why_none};
  facts.build = native::Planner::fingerprint(native::Planner::current()->program().executable());
  const auto installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  facts.memory_limit = std::min(installed, host::cgroup_memory_limit().value_or(installed));
  if (seen.count > 0) {
    facts.gpu = seen.gpus.at(static_cast<std::size_t>(gpu)).uuid;
    facts.gpu_note = seen.gpus.at(static_cast<std::size_t>(gpu)).model;
  }
  gethostname(facts.host.data(), facts.host.size() - 1);
  return facts;
}

}  // namespace shipscan::runtime
