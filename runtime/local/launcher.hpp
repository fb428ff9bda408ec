// The mpirun that starts a driver's local workers.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "runtime/local/channel.hpp"

namespace shipscan::runtime {

/// Tells a process that it is a local worker, and names its driver's socket.
inline constexpr const char* kDriverVariable = "SHIPSCAN_DRIVER";

class Launcher {
 public:
  /// Starts this program `workers` times. Throws std::runtime_error if there is no launcher.
  Launcher(const std::vector<std::string>& arguments, int workers, const std::string& driver);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  /// Waits for it to end, and sees to it if that takes long.
  ~Launcher();

  [[nodiscard]] bool has_ended();

  /// How it ended, and what it and the workers printed before they had reached the driver.
  [[nodiscard]] std::string last_words() const;

 private:
  std::string path_;
  Descriptor output_;
  pid_t process_ = 0;
  int status_ = 0;
};

}  // namespace shipscan::runtime
