// For a build without CUDA and NCCL. With no GPU counted, nothing else here is ever asked for.
#include <stdexcept>

#include "runtime/gpu.hpp"

namespace shipscan::runtime {
namespace {

[[noreturn]] void unavailable() { throw std::logic_error("shipscan was built without CUDA and NCCL"); }

}  // namespace

GpuList list_gpus() { return {.why_none = note_of("shipscan was built without CUDA and NCCL")}; }
void make_current(int /*gpu*/) { unavailable(); }
bool is_gpu_memory(const void* /*address*/) { unavailable(); }
std::unique_ptr<GpuGroup> GpuGroup::create() { unavailable(); }

}  // namespace shipscan::runtime
