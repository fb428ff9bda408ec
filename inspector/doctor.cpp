// shipscan doctor
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "core/units.hpp"
#include "gpus.hpp"
#include "host/cgroup.hpp"
#include "output.hpp"
#include "platform/process.hpp"
#include "report/json.hpp"
#include "report/printable.hpp"

namespace shipscan::inspector {
namespace {

using core::format_bytes;
using core::format_count;
using platform::find_program;
using platform::first_line_from;
using report::Json;
using Amount = std::optional<std::uint64_t>;

struct Topic {
  std::string key;
  std::string title;
  Json facts;
  std::vector<std::string> lines;
  std::string warning{};
};

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Amount limit_on(int resource, rlim_t rlimit::* which = &rlimit::rlim_cur) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.*which != RLIM_INFINITY ? Amount(limit.*which) : std::nullopt;
}

Amount from_meminfo(const std::string& key) {
  std::ifstream in("/proc/meminfo");
  std::string word;
  while (in >> word && word != key + ":") {
  }
  std::uint64_t kibibytes = 0;
  return in >> kibibytes ? Amount(kibibytes * 1024) : std::nullopt;
}

Topic gpus() {
  const Gpus found = find_gpus();
  Topic topic{"gpus", "GPUs", Json::object(), {}};
  topic.facts["cuda_version"] = found.cuda_version.empty() ? Json() : Json(found.cuda_version);
  topic.facts["devices"] = Json::array();
  for (const Gpus::Device& device : found.devices) {
    topic.lines.push_back("cuda:" + std::to_string(topic.lines.size()) + " " + device.name + ", " +
                          format_bytes(device.bytes));
    topic.facts["devices"].push_back({{"name", device.name}, {"bytes", device.bytes}});
  }
  if (found.devices.empty()) topic.lines.emplace_back("none: a CUDA tensor that is sent here cannot be loaded");
  if (!found.cuda_version.empty()) topic.lines.push_back("the driver supports CUDA up to " + found.cuda_version);
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {  // NOLINT(concurrency-mt-unsafe): none is set
    topic.lines.push_back("CUDA_VISIBLE_DEVICES is '" + std::string(visible) + "'");
  }
  if (!found.failure.empty()) topic.warning = "the NVIDIA driver is installed, but fails with " + found.failure;
  return topic;
}

Topic shared_memory() {
  constexpr std::uint64_t kComfortable = 1'000'000'000;
  struct statvfs status{};
  if (statvfs("/dev/shm", &status) != 0) {
    return {"shm",
            "/dev/shm",
            {{"bytes", nullptr}, {"free_bytes", nullptr}},
            {"missing"},
            "DataLoader workers, multiprocessing's locks and NCCL need it; mount a tmpfs there"};
  }
  if (status.f_blocks == 0) return {"shm", "/dev/shm", {{"bytes", nullptr}, {"free_bytes", nullptr}}, {"unlimited"}};
  const std::uint64_t size = status.f_blocks * status.f_frsize;
  const std::uint64_t free = status.f_bavail * status.f_frsize;
  return {"shm",
          "/dev/shm",
          {{"bytes", size}, {"free_bytes", free}},
          {format_bytes(free) + " free of " + format_bytes(size)},
          free >= kComfortable ? ""
                               : "DataLoader workers pass their batches through it, and die of a bus error when it is "
                                 "full; raise Docker's --shm-size, or mount a memory-backed emptyDir in Kubernetes"};
}

Topic memory() {
  const Amount total = from_meminfo("MemTotal");
  const Amount available = from_meminfo("MemAvailable");
  const Amount group = host::cgroup_memory_limit();
  const Amount address_space = limit_on(RLIMIT_AS);
  Topic topic{"memory",
              "Memory",
              {{"bytes", or_null(total)},
               {"available_bytes", or_null(available)},
               {"cgroup_limit_bytes", or_null(group)},
               {"address_space_limit_bytes", or_null(address_space)}},
              {total && available ? format_bytes(*available) + " available of " + format_bytes(*total) : "unknown"}};
  topic.lines.push_back(group ? "the control group allows " + format_bytes(*group) + ", /dev/shm's content included"
                              : "no control group limit");
  if (address_space) {
    topic.warning = "each process may map only " + format_bytes(*address_space) +
                    " (ulimit -v); CUDA and mapped files reserve far more than they use";
  }
  return topic;
}

Topic descriptors() {
  constexpr std::uint64_t kComfortable = 4096;
  const Amount soft = limit_on(RLIMIT_NOFILE);
  const Amount hard = limit_on(RLIMIT_NOFILE, &rlimit::rlim_max);
  const auto text = [](const Amount& limit) { return limit ? format_count(*limit) : "any number"; };
  Topic topic{"descriptors",
              "Descriptors",
              {{"limit", or_null(soft)}, {"hard_limit", or_null(hard)}},
              {text(soft) + " for each process" + (soft != hard ? "; `ulimit -n` can make it " + text(hard) : "")}};
  if (soft && *soft < kComfortable) {
    topic.warning = "PyTorch keeps one open for each tensor from a worker; raise it if you see \"Too many open files\"";
  }
  return topic;
}

Topic mpi() {
  std::optional<std::string> launcher = find_program("mpirun");
  if (!launcher) launcher = find_program("mpiexec");
  const std::optional<std::string> release = launcher ? first_line_from({*launcher, "--version"}) : std::nullopt;
  Topic topic{"mpi",
              "MPI",
              {{"launcher", or_null(launcher)}, {"version", or_null(release)}},
              {launcher.value_or("no mpirun or mpiexec on PATH")}};
  if (release) topic.lines.push_back(*release);
  if (launcher && !release) topic.warning = "`" + *launcher + " --version` fails";
  return topic;
}

std::string text_of(const std::vector<Topic>& topics) {
  constexpr std::size_t kTitleWidth = 13;
  std::string text;
  for (const Topic& topic : topics) {
    std::string title = topic.title;
    const auto add_line = [&](const std::string& line) {
      title.resize(kTitleWidth, ' ');
      text += std::exchange(title, "") + report::printable(line) + "\n";
    };
    for (const std::string& line : topic.lines) add_line(line);
    if (!topic.warning.empty()) add_line("warning: " + topic.warning);
  }
  return text;
}

std::string json_of(const std::vector<Topic>& topics) {
  Json json = {{"schema", report::kSchema}};
  for (const Topic& topic : topics) {
    json[topic.key] = topic.facts;
    json[topic.key]["warning"] = topic.warning.empty() ? Json() : Json(topic.warning);
  }
  return report::dump(json);
}

}  // namespace

int doctor(const Arguments& arguments) {
  if (!arguments.operands.empty()) throw UsageError("doctor takes no operand");
  Topic launcher = mpi();  // Before CUDA starts threads, which would take the signal that the child has ended.
  const std::vector<Topic> topics{gpus(), shared_memory(), memory(), descriptors(), std::move(launcher)};
  return deliver(arguments,
                 {true, [&](const report::TextStyle&) { return text_of(topics); }, [&] { return json_of(topics); }});
}

}  // namespace shipscan::inspector
