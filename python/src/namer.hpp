// Gives the values in a reduction the user's names, for the instances of one class whose form has been learnt. It
// must name them as the Namer of _model/names.py does.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "expansion.hpp"
#include "labels.hpp"

namespace shipscan::python {

class Namer {
 public:
  /// From a Form of _pickling/forms.py.
  Namer(nb::handle type, nb::handle form);

  /// False for an instance that is too unusual, which the Guide must name.
  [[nodiscard]] bool name_parts(nb::handle value, Kind& kind, bool only_attributes, Expansion& expansion);

 private:
  struct Named {
    nb::object name;
    nb::object object;
  };

  struct Store {
    nb::object name;  // Not set for the __dict__.
    nb::object descriptor;
    Py_ssize_t offset;  // Of a slot that can be read in place, which raises nothing if it is empty; else 0.
  };

  bool read_attributes(nb::handle value);
  bool name_nested(Kind& kind, Expansion& expansion) const;
  void name_attributes(nb::handle value, Kind& kind, Scope& scope) const;
  void name_copies(Expansion& expansion) const;
  void put_class_last(nb::handle type, Expansion& expansion) const;

  std::vector<Store> stores_;
  std::vector<const core::Edge*> fields_;
  const core::Edge* factory_edge_;  // Set for a defaultdict.
  const core::Edge* class_edge_;
  bool has_users_hook_;

  std::vector<Named> attributes_;  // Of the instance in progress.
};

}  // namespace shipscan::python
