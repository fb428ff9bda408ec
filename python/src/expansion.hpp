// What the serializer does with one object that is not of a built-in type. The Guide gives it as an Expansion of
// _model/expansion.py, or Forms works it out.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/labels.hpp"

namespace shipscan::python {

namespace nb = nanobind;

/// As in _model/expansion.py.
enum class Op : std::uint8_t { save, memoize, state, items, pairs, skip, data, prepaid };

struct Step {
  Op op;
  nb::object operand;
};

/// How the values inside one reduction get their names.
struct Scope {
  struct Name {
    PyObject* value;
    const core::Edge* edge;
  };

  std::vector<Name> names{};
  bool is_sorted = false;  ///< By value. The Guide's may be many.
  bool sealed = false;     ///< Its lists and dicts are the reducer's own, like its tuples, and not the user's.

  /// Nothing for a value without a name, and null for one that stands for the object itself.
  [[nodiscard]] std::optional<const core::Edge*> name_of(nb::handle value) const {
    if (!is_sorted) {
      const auto name = std::ranges::find(names, value.ptr(), &Name::value);
      return name != names.end() ? std::optional(name->edge) : std::nullopt;
    }
    const auto name = std::ranges::lower_bound(names, value.ptr(), {}, &Name::value);
    return name != names.end() && name->value == value.ptr() ? std::optional(name->edge) : std::nullopt;
  }

  /// Whether a value without a name is a container of the reducer's own.
  [[nodiscard]] bool is_wrapping(PyObject* value) const {
    return PyTuple_CheckExact(value) ||
           (sealed && (PyDict_CheckExact(value) || PyList_CheckExact(value) || PyAnySet_CheckExact(value)));
  }
};

struct Expansion {
  std::vector<Step> steps{};
  Scope scope{};
  std::uint64_t opcodes = 0;  ///< The bytes that are written between the steps.
  nb::object from_guide{};    ///< Keeps the edges alive. Not set for a learnt form.
};

[[nodiscard]] inline bool is_dict_and_slots(nb::handle state) {
  if (!PyTuple_CheckExact(state.ptr()) || PyTuple_GET_SIZE(state.ptr()) != 2) return false;
  PyObject* first = PyTuple_GET_ITEM(state.ptr(), 0);
  return (first == Py_None || PyDict_CheckExact(first)) && PyDict_CheckExact(PyTuple_GET_ITEM(state.ptr(), 1));
}

/// For a part that only a reducer's result holds. Any other could come up again, through a cache of weak references.
[[nodiscard]] inline bool is_gone_with_its_holder(PyObject* part) {
  if (PyUnicode_CheckExact(part)) return PyUnicode_CHECK_INTERNED(part) == 0;
  return PyTuple_CheckExact(part) || PyDict_CheckExact(part) || PyBytes_CheckExact(part) || PyList_CheckExact(part) ||
         PyPickleBuffer_Check(part);
}

}  // namespace shipscan::python
