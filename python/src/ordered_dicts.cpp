#include "ordered_dicts.hpp"

namespace shipscan::python {
namespace {

// To the garbage collector, an ordered dict shows its __dict__, its keys in its own order, and then the dict's entries,
// which start with a value.
struct Comparison {
  PyObject* dict;
  Py_ssize_t cursor = 0;
  PyObject* first_value = nullptr;
  bool agrees = false;

  // Not 0 once it is settled.
  static int visit(PyObject* shown, void* comparison) {
    Comparison& self = *static_cast<Comparison*>(comparison);
    if (self.first_value == nullptr && PyDict_CheckExact(shown)) return 0;
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    if (PyDict_Next(self.dict, &self.cursor, &key, &value) == 0) {
      self.agrees = shown == self.first_value;
      return 1;
    }
    if (self.first_value == nullptr) self.first_value = value;
    const bool keeps_its_hash = PyUnicode_CheckExact(key) || PyLong_CheckExact(key);
    return shown == key && keeps_its_hash ? 0 : 1;
  }
};

}  // namespace

bool is_in_dict_order(nanobind::handle ordered_dict) {
  Comparison comparison{ordered_dict.ptr()};
  if (PyODict_CheckExact(comparison.dict)) PyODict_Type.tp_traverse(comparison.dict, &Comparison::visit, &comparison);
  return comparison.agrees;
}

}  // namespace shipscan::python
