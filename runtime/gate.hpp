// Everything that is checked before a task is sent.
#pragma once

#include <shipscan/runtime.hpp>

#include <span>

#include "native/pack/globals.hpp"
#include "runtime/job.hpp"

namespace shipscan::runtime {

struct Cleared {
  Bytes task;
  bool on_gpus;
};

/// Packs the task for these ranks. Throws NotShippable, or WorkerFailed for a rank that runs another build or whose
/// CUDA fails, and prints the warnings that have not been printed before.
[[nodiscard]] Cleared pass_gate(const volatile void* task, detail::Anchor type, const Options& options,
                                std::span<const RankFacts> ranks, const native::Globals& globals);

}  // namespace shipscan::runtime
