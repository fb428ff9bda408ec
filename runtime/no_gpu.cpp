// For a build without CUDA and NCCL. With no GPU counted, nothing else here is ever asked for.
#include <stdexcept>

#include "runtime/gpu.hpp"

namespace shipscan::runtime {
namespace {

[[noreturn]] void unavailable() { throw std::logic_error("shipscan was built without CUDA and NCCL"); }

}  // namespace

int gpu_count() { return 0; }
std::array<char, 16> gpu_uuid(int /*gpu*/) { unavailable(); }
void make_current(int /*gpu*/) { unavailable(); }
bool is_gpu_memory(const void* /*address*/) { unavailable(); }

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::unique_ptr<GpuGroup> GpuGroup::join(int /*rank*/, int /*size*/, const Share& /*share*/, Wait /*wait*/) {
  unavailable();
}

}  // namespace shipscan::runtime
