// An inspection, with everything that it learnt on the way.
#pragma once

#include <shipscan/detail/anchor.hpp>
#include <shipscan/options.hpp>
#include <shipscan/report.hpp>

#include <memory>

#include "native/abi/memory.hpp"
#include "native/plan/adapter.hpp"
#include "native/walk/manifest.hpp"
#include "native/walk/walker.hpp"

namespace shipscan::native {

struct Inspected {
  std::unique_ptr<Inspection> inspection;
  const Plan* root;
  abi::Address at;
  Report report;
  Manifest manifest;

  /// False if some value cannot be written, even though its finding may have been silenced.
  bool packable;
};

/// `frame`, if known, is that of the function that the user has called. Nothing of theirs is alive below it.
[[nodiscard]] Inspected inspect_object(const volatile void* object, detail::Anchor type, const Options& options,
                                       const Receiver& receiver = {}, Pace pace = Pace::sweeping,
                                       abi::Address frame = 0);

[[nodiscard]] Inspected inspect_object(std::shared_ptr<Planner> planner, const Plan& root, abi::Address at,
                                       const Options& options, const Receiver& receiver, Pace pace = Pace::sweeping,
                                       abi::Address frame = 0);

/// The first name in the paths below a root of this type, unless the options give one.
[[nodiscard]] std::string root_name(const Plan& root);

}  // namespace shipscan::native
