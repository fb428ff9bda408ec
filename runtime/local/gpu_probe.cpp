#include "runtime/local/gpu_probe.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "runtime/environment.hpp"
#include "runtime/gpu.hpp"
#include "runtime/local/channel.hpp"
#include "runtime/local/spawn.hpp"

namespace shipscan::runtime {
namespace {

constexpr const char* kProbeVariable = "SHIPSCAN_LIST_GPUS";
constexpr int kAnswerDescriptor = 3;

}  // namespace

GpuList probe_gpus() {
  const Descriptor answer(checked_call(memfd_create("gpus", MFD_CLOEXEC), "create a file in memory"));
  const Descriptor nowhere(checked_call(open("/dev/null", O_WRONLY | O_CLOEXEC), "open /dev/null"));
  std::vector<std::string> environment = environment_for_a_new_job();
  environment.push_back(std::string(kProbeVariable) + "=1");
  const pid_t probe = spawn({own_executable()}, std::move(environment),
                            {{nowhere.get(), STDOUT_FILENO}, {answer.get(), kAnswerDescriptor}});
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(probe, &status, 0));
  GpuList list;
  if (std::cmp_equal(pread(answer.get(), &list, sizeof list, 0), sizeof list)) return list;
  return {.broken = true, .why_none = note_of("the process that asked it for the GPUs " + describe_end(status))};
}

void list_gpus_if_started_to() {
  if (std::getenv(kProbeVariable) == nullptr) return;  // NOLINT(concurrency-mt-unsafe)
  const GpuList list = list_gpus();
  _exit(std::cmp_equal(write(kAnswerDescriptor, &list, sizeof list), sizeof list) ? 0 : 1);
}

}  // namespace shipscan::runtime
