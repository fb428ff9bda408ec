// Notices when one of the program's own global variables has changed, which a worker would not see.
#pragma once

#include <shipscan/report.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "native/abi/memory.hpp"
#include "native/plan/planner.hpp"

namespace shipscan::native {

struct Global {
  std::string name;
  Location location;
  const Plan* plan;
  abi::Address at;
  std::uint64_t digest = 0;  ///< 0 if it could not be read.
};

class Globals {
 public:
  /// Takes note of the writable variables that the executable's debug info defines in the user's own files, outside
  /// functions.
  Globals();

  [[nodiscard]] std::vector<const Global*> changed() const;

  /// Takes the others as they are now for the start.
  void accept_all_but(const std::vector<const Global*>& kept);

 private:
  [[nodiscard]] std::vector<std::uint64_t> digests() const;

  std::shared_ptr<Planner> planner_;
  std::vector<Global> variables_;
};

}  // namespace shipscan::native
