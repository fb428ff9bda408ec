// The objects on the way to each finding's value. They are handed out beside the report, which must keep none alive.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <map>
#include <span>

#include "core/recorder.hpp"

namespace shipscan::python {

namespace nb = nanobind;

class Trails {
 public:
  struct Stop {
    nb::handle object;
    bool is_step;  ///< It belongs to the Recorder's next step. If not, it lies between two, and has no name.
  };

  /// Keeps the trail to the Recorder's current value.
  void keep(std::size_t example, const core::Recorder& recorder, std::span<const Stop> stops);

  /// One item for each finding of the Recorder's finished report, as _walker.pyi describes.
  void append_to(nb::list& trails, const core::Recorder& recorder) const;

 private:
  std::map<std::size_t, nb::object> by_example_;
};

}  // namespace shipscan::python
