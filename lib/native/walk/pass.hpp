// What the parts of the walker share during one pass over an object graph.
#pragma once

#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/walk/address_scan.hpp"
#include "native/walk/dead_memory.hpp"
#include "native/walk/descriptor_check.hpp"
#include "native/walk/inspection.hpp"
#include "native/walk/manifest_builder.hpp"
#include "native/walk/pointer_ledger.hpp"
#include "native/walk/task_stack.hpp"

namespace shipscan::native {

struct Pass {
  Inspection& inspection;
  core::Recorder& recorder;
  host::MemoryProbe& memory = inspection.memory;
  PointerLedger& ledger = inspection.ledger;
  const dwarf::Program& program = inspection.planner->program();

  TaskStack tasks{};
  ManifestBuilder manifest{inspection, recorder};
  DeadMemory dead{recorder, memory, tasks};
  DescriptorCheck descriptors{recorder, memory};
  AddressScan addresses{recorder, memory, program, ledger};
};

}  // namespace shipscan::native
