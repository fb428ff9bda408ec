#pragma once

#include <memory>

namespace shipscan::test {

struct Remote {
  virtual ~Remote() = default;
  template <typename Archive>
  void serialize(Archive& /*archive*/, unsigned /*version*/) {}
};

/// An object whose class is registered in a file that knows the real archives alone.
std::shared_ptr<Remote> registered_elsewhere();

}  // namespace shipscan::test
