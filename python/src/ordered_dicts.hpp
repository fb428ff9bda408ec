#pragma once

#include <nanobind/nanobind.h>

namespace shipscan::python {

/// Whether an exact OrderedDict of strings and ints would iterate in the order of the dict that it extends, with no
/// error. False if that is not sure. Iterating would look each key up, which takes longer than all of a sweep.
[[nodiscard]] bool is_in_dict_order(nanobind::handle ordered_dict);

}  // namespace shipscan::python
