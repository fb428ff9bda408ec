// shipscan doctor, on a system other than Linux
#include <stdexcept>

#include "commands.hpp"

namespace shipscan::inspector {

int doctor(const Arguments& /*arguments*/) {
  throw std::runtime_error("doctor needs Linux: it reads /dev/shm, control groups and the limits of a process");
}

}  // namespace shipscan::inspector
