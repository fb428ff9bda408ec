#include "native/pack/globals.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <span>

#include "native/abi/checksum.hpp"
#include "native/dwarf/source_origin.hpp"
#include "native/dwarf/type_names.hpp"
#include "native/inspect.hpp"
#include "native/pack/pack.hpp"

namespace shipscan::native {
namespace {

// Empty for one that is inside a function: those are caches and guards, which each process makes for itself.
std::string name_of(const dwarf::Die& variable) {
  std::string name(variable.name());
  for (dwarf::Die scope = variable.scope(); scope; scope = scope.scope()) {
    if (scope.tag() == DW_TAG_subprogram) return "";
    if (!scope.name().empty()) name.insert(0, std::string(scope.name()) + "::");
  }
  return name;
}

// Its packed form shows a change anywhere behind it. One that cannot be packed shows only in its own bytes.
std::uint64_t digest_of(const std::shared_ptr<Planner>& planner, const Global& global) {
  constexpr std::uint64_t kLargestPacked = std::uint64_t{1} << 28U;
  const std::uint64_t shallow = abi::checksum_of(abi::pointer_to<void>(global.at), global.plan->data_size);
  if (global.plan->plain) return shallow;
  try {
    Inspected inspected = inspect_object(planner, *global.plan, global.at, {.source_lines = false}, {});
    if (inspected.report.total_bytes() > kLargestPacked) return shallow ^ inspected.report.total_bytes();
    std::vector<std::byte> bytes;
    pack(inspected, bytes);
    return abi::checksum_of(bytes.data(), bytes.size());
  } catch (const std::exception&) {
    return shallow;
  }
}

}  // namespace

Globals::Globals() : planner_(Planner::current()->without_codecs()) {
  {
    const auto lock = Planner::lock();
    dwarf::Module& executable = planner_->program().executable();
    for (const auto& [address, variable] : executable.index().variables()) {
      const abi::Address at = executable.bias() + address;
      if (planner_->program().module_at(at) != &executable || planner_->program().is_constant(at)) continue;
      if (variable.name().empty() || variable.number(DW_AT_artificial)) continue;
      const std::string file = variable.file();
      const std::string name = file.empty() || dwarf::is_library_file(file) ? "" : name_of(variable);
      if (name.empty() || name.starts_with("shipscan::")) continue;
      const Plan& plan = planner_->plan_of(variable.type());
      const auto* handle = plan.as<shape::Handle>();
      if (handle != nullptr && (handle->problem.code == Code::lock || handle->problem.code == Code::thread)) continue;
      if (plan.identity == "std::once_flag" || plan.data_size == 0) continue;
      const auto number = [&variable = variable](unsigned attribute) {
        return static_cast<int>(variable.number(attribute).value_or(0));
      };
      variables_.push_back(
          {name,
           {file, number(DW_AT_decl_line), number(DW_AT_decl_column), "", std::string(variable.name()), "is defined"},
           &plan,
           at});
    }
  }
  std::ranges::sort(variables_, {}, &Global::name);
  accept_all_but({});
}

// Other threads may be changing these very variables, so they are read in a forked child: it sees them stand still,
// and if one is half changed, nothing but the child is harmed.
std::vector<std::uint64_t> Globals::digests() const {
  constexpr unsigned kMostSeconds = 20;
  std::vector<std::uint64_t> digests(variables_.size());
  const std::size_t size = digests.size() * sizeof(std::uint64_t);
  void* memory = size > 0 ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
  if (memory == MAP_FAILED) return digests;
  const std::span shared(static_cast<std::uint64_t*>(memory), digests.size());
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGABRT}) std::signal(signal, SIG_DFL);
    alarm(kMostSeconds);
    for (std::size_t i = 0; i < shared.size(); ++i) shared[i] = digest_of(planner_, variables_[i]) | 1U;
    _exit(0);
  }
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  std::ranges::copy(shared, digests.begin());
  munmap(memory, size);
  return digests;
}

std::vector<const Global*> Globals::changed() const {
  const std::vector<std::uint64_t> now = digests();
  std::vector<const Global*> changed;
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (now[i] != 0 && variables_[i].digest != 0 && now[i] != variables_[i].digest) changed.push_back(&variables_[i]);
  }
  return changed;
}

void Globals::accept_all_but(const std::vector<const Global*>& kept) {
  const std::vector<std::uint64_t> now = digests();
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (std::ranges::count(kept, &variables_[i]) == 0) variables_[i].digest = now[i];
  }
}

}  // namespace shipscan::native
