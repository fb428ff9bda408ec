// One line on stderr that says how far the work is, if stderr is a terminal. It is erased at the end.
#pragma once

#include <cstdint>
#include <string>

namespace shipscan::inspector {

class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to be called for every block that is read.
  void update(std::uint64_t done, std::uint64_t total);

 private:
  std::string activity_;
  bool shown_;
  int percent_ = -1;
};

}  // namespace shipscan::inspector
