#include "runtime/mpi_lifetime.hpp"

#include <dlfcn.h>

#include <memory>
#include <stdexcept>
#include <utility>

#include "runtime/mpi.hpp"

namespace shipscan::runtime {
namespace {

struct DoneForTheProgram {
  bool init = false;
  bool finalize = false;
};

DoneForTheProgram& done_for_the_program() {
  static DoneForTheProgram done;
  return done;
}

// A profiler's wrapper if one is loaded, and else MPI's own.
template <typename Function>
Function* next_definition(const char* name, Function* in_mpi) {
  void* const next = dlsym(RTLD_NEXT, name);
  return next != nullptr ? reinterpret_cast<Function*>(next) : in_mpi;
}

}  // namespace

bool has_mpi_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

void start_mpi(std::function<void()> before_end) {
  if (has_mpi_ended()) throw std::logic_error("shipscan: init was called after MPI_Finalize");
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &started);
    done_for_the_program().init = true;
  }
  // The first thing that MPI_Finalize does is to delete the attributes of MPI_COMM_SELF.
  const auto on_delete = [](MPI_Comm /*self*/, int /*key*/, void* value, void* /*state*/) {
    (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(value)))();
    return static_cast<int>(MPI_SUCCESS);
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, new std::function<void()>(std::move(before_end)));
}

void end_mpi() {
  if (has_mpi_ended()) return;
  MPI_Finalize();
  done_for_the_program().finalize = true;
}

}  // namespace shipscan::runtime

// Through MPI's profiling interface, the program's own call succeeds where shipscan has already made it: MPI_Init after
// shipscan::init, or MPI_Finalize in a global's destructor. They are weak, so a program may still define its own.
extern "C" {

[[gnu::weak]] int MPI_Init(int* argc, char*** argv) {
  using namespace shipscan::runtime;
  return done_for_the_program().init ? MPI_SUCCESS : next_definition("MPI_Init", PMPI_Init)(argc, argv);
}

[[gnu::weak]] int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  using namespace shipscan::runtime;
  if (done_for_the_program().init) return MPI_Query_thread(provided);
  return next_definition("MPI_Init_thread", PMPI_Init_thread)(argc, argv, required, provided);
}

[[gnu::weak]] int MPI_Finalize() {
  using namespace shipscan::runtime;
  return done_for_the_program().finalize ? MPI_SUCCESS : next_definition("MPI_Finalize", PMPI_Finalize)();
}
}
