// The attributes that the walker reads for every object or every walk. Making such a string costs more than the
// look-up.
#pragma once

#include <nanobind/nanobind.h>

namespace shipscan::python {

struct Names {
  static nanobind::handle intern(const char* name) { return PyUnicode_InternFromString(name); }

  // Of the Guide.
  nanobind::handle protocol = intern("protocol");
  nanobind::handle key_names = intern("key_names");
  nanobind::handle blamed = intern("blamed");
  nanobind::handle module_dicts_by_name = intern("module_dicts_by_name");
  nanobind::handle settled = intern("settled");
  nanobind::handle permanent_kinds = intern("permanent_kinds");
  nanobind::handle kind_of = intern("kind_of");
  nanobind::handle expand = intern("expand");
  nanobind::handle problems_of_the_whole = intern("problems_of_the_whole");

  // Of a Kind.
  nanobind::handle label = intern("label");
  nanobind::handle attribute = intern("attribute");

  // Of an Expansion.
  nanobind::handle detail = intern("detail");
  nanobind::handle failure = intern("failure");
  nanobind::handle problems = intern("problems");
  nanobind::handle plain = intern("plain");
  nanobind::handle opcodes = intern("opcodes");
  nanobind::handle steps = intern("steps");
  nanobind::handle names = intern("names");
  nanobind::handle sealed = intern("sealed");
  nanobind::handle form = intern("form");

  // Of any object.
  nanobind::handle default_factory = intern("default_factory");
  nanobind::handle reduce_ex = intern("__reduce_ex__");
};

[[nodiscard]] inline const Names& names() {
  static const Names interned;
  return interned;
}

}  // namespace shipscan::python
