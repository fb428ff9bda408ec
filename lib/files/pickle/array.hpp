// A value that is shown whole, with its shape: a tensor or an array.
#pragma once

#include <string>

#include "files/pickle/graph.hpp"

namespace shipscan::files::pickle {

struct Array {
  std::string detail;
  ValueId data = kNothing;      ///< The bytes of its elements, if the pickle holds them.
  ValueId elements = kNothing;  ///< The list of its elements, if they are objects.
};

}  // namespace shipscan::files::pickle
