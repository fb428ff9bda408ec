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

  nb::object from_guide{};  ///< If set, a dict from id() to an Edge or None, which stands in place of `names`.
  std::vector<Name> names{};
  bool sealed = false;  ///< Its lists and dicts are the reducer's own, like its tuples, and not the user's.

  /// Nothing for a value without a name, and null for one that stands for the object itself.
  [[nodiscard]] std::optional<const core::Edge*> name_of(nb::handle value) const {
    if (!from_guide.is_valid()) {
      const auto name = std::ranges::find(names, value.ptr(), &Name::value);
      return name != names.end() ? std::optional(name->edge) : std::nullopt;
    }
    if (PyDict_GET_SIZE(from_guide.ptr()) == 0) return std::nullopt;
    const nb::handle name = PyDict_GetItem(from_guide.ptr(), nb::steal(PyLong_FromVoidPtr(value.ptr())).ptr());
    if (!name.is_valid()) return std::nullopt;
    return name.is_none() ? nullptr : nb::cast<const core::Edge*>(name);
  }
};

struct Expansion {
  std::vector<Step> steps{};
  Scope scope{};
  std::uint64_t opcodes = 0;  ///< The bytes that are written between the steps.
};

}  // namespace shipscan::python
