#include "runtime/local/launcher.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "runtime/environment.hpp"
#include "runtime/local/spawn.hpp"
#include "runtime/mpi.hpp"

namespace shipscan::runtime {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

bool can_run(const fs::path& file) {
  std::error_code error;
  return fs::is_regular_file(file, error) && access(file.c_str(), X_OK) == 0;
}

// The one beside the MPI library comes before the PATH's, which may belong to another.
std::string find_launcher() {
  const std::string chosen = variable("SHIPSCAN_MPIRUN");
  std::string name = chosen.empty() ? "mpirun" : chosen;
  if (chosen.empty() && can_run(SHIPSCAN_MPIEXEC)) return SHIPSCAN_MPIEXEC;
  if (name.find('/') != std::string::npos && can_run(name)) return name;
  std::istringstream folders(name.find('/') == std::string::npos ? variable("PATH") : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (can_run(fs::path(folder) / name)) return fs::path(folder) / name;
  }
  throw std::runtime_error("shipscan: the MPI launcher '" + name +
                           "' was not found; install the MPI that this program " +
                           "was built with, or set SHIPSCAN_MPIRUN to the path of its mpirun");
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// The user's own settings win over these. Other MPIs ignore Open MPI's.
std::vector<std::string> environment_for(int workers, const std::string& driver) {
  std::vector<std::string> environment = environment_for_a_new_job();
  environment.push_back(std::string(kDriverVariable) + "=" + driver);
  const auto suggest = [&environment](const std::string& name, const std::string& value) {
    const auto sets_it = [&name](const std::string& entry) { return entry.starts_with(name + "="); };
    std::erase(environment, name + "=");
    if (std::ranges::none_of(environment, sets_it)) environment.push_back(name + "=" + value);
  };
  suggest("OMP_NUM_THREADS", std::to_string(std::max(usable_cores() / workers, 1)));
  suggest("OMPI_ALLOW_RUN_AS_ROOT", "1");
  suggest("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  // Shared memory is all that one host needs: no network, no ssh, and none of a batch job's other nodes.
  suggest("OMPI_MCA_pml", "ob1");
  suggest("OMPI_MCA_btl", "self,vader");
  suggest("OMPI_MCA_coll", "^hcoll,ucc");
  suggest("PRTE_MCA_ras", "^slurm,pbs,lsf,gridengine");
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
  suggest("OMPI_MCA_plm", "isolated");
  suggest("OMPI_MCA_ras", "^slurm,tm,lsf,gridengine");
#endif
  if (workers > usable_cores()) suggest("OMPI_MCA_mpi_yield_when_idle", "1");
  return environment;
}

}  // namespace

Launcher::Launcher(const std::vector<std::string>& arguments, int workers, const std::string& driver)
    : path_(find_launcher()), output_(checked_call(memfd_create("mpirun", MFD_CLOEXEC), "create a file in memory")) {
  std::vector<std::string> command{path_, "-n", std::to_string(workers)};
#ifdef OPEN_MPI
  command.insert(command.end(), {"--host", "localhost:" + std::to_string(workers), "--bind-to", "none"});
#elif defined(MPICH)
  command.insert(command.end(), {"-launcher", "fork", "-hosts", "localhost"});  // Not the nodes of a batch job.
#endif
  command.push_back(own_executable());
  // mpirun would take a ":" among the program's arguments for the start of another program.
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i] == ":")
      throw std::runtime_error("shipscan: mpirun cannot pass the argument ':' on to the workers");
    command.push_back(arguments[i]);
  }

  // The workers end when the driver does, and mpirun cleans up.
  process_ = spawn(std::move(command), environment_for(workers, driver),
                   {{output_.get(), STDOUT_FILENO}, {output_.get(), STDERR_FILENO}});
}

Launcher::~Launcher() {
  for (const int signal : {SIGTERM, SIGKILL, SIGKILL}) {
    if (wait_until([this] { return has_ended(); }, std::chrono::seconds(3))) return;
    kill(process_, signal);
  }
}

bool Launcher::has_ended() {
  // It fails if the program ignores SIGCHLD, or reaps its children by itself.
  if (process_ != 0 && waitpid(process_, &status_, WNOHANG) != 0) process_ = 0;
  return process_ == 0;
}

std::string Launcher::last_words() const {
  constexpr off_t kLongest = 4000;
  const off_t size = lseek(output_.get(), 0, SEEK_END);
  std::string text(static_cast<std::size_t>(std::clamp<off_t>(size, 0, kLongest)), '\0');
  if (pread(output_.get(), text.data(), text.size(), size - static_cast<off_t>(text.size())) < 0) text.clear();
  return path_ + " " + describe_end(status_) + (text.empty() ? "" : ", and printed:\n" + text);
}

}  // namespace shipscan::runtime
