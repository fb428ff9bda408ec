#include "namer.hpp"

#include <structmember.h>

#include <algorithm>
#include <span>

#include "names.hpp"
#include "opcodes.hpp"

namespace shipscan::python {
namespace {

constexpr std::size_t kMostAttributes = 256;  // Names are searched for one by one.
constexpr std::size_t kMostNested = 256;      // As in _model/names.py.

std::span<PyObject* const> items_of(nb::handle list_or_tuple) {
  PyObject* sequence = list_or_tuple.ptr();
  return {PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence))};
}

void name_once(Scope& scope, nb::handle value, const core::Edge* edge) {
  if (edge != nullptr && !scope.name_of(value)) scope.names.push_back({value.ptr(), edge});
}

bool is_copied(nb::handle value) {
  PyObject* object = value.ptr();
  return PyList_CheckExact(object) || PyTuple_CheckExact(object) || PyDict_CheckExact(object) ||
         PySet_CheckExact(object);
}

nb::object first_of(nb::handle container) { return nb::steal(PyIter_Next(nb::iter(container).ptr())); }

// Adds what a dict, a list or a tuple holds.
void enqueue_parts(nb::handle value, std::vector<nb::object>& queue) {
  if (PyDict_CheckExact(value.ptr())) {
    PyObject* part = nullptr;
    for (Py_ssize_t at = 0; queue.size() < kMostNested && PyDict_Next(value.ptr(), &at, nullptr, &part) != 0;) {
      queue.push_back(nb::borrow(part));
    }
  } else if (PyList_CheckExact(value.ptr()) || PyTuple_CheckExact(value.ptr())) {
    for (PyObject* part : items_of(value)) {
      if (queue.size() >= kMostNested) return;
      queue.push_back(nb::borrow(part));
    }
  }
}

Py_ssize_t offset_of(nb::handle slot, nb::handle type) {
  const PyMemberDef* member = reinterpret_cast<PyMemberDescrObject*>(slot.ptr())->d_member;
  const bool applies = PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(type.ptr()), PyDescr_TYPE(slot.ptr())) != 0;
  return applies && member->type == T_OBJECT_EX ? member->offset : 0;
}

void bring_forward(const nb::object& part, const core::Edge* edge, Expansion& expansion) {
  if (expansion.scope.name_of(part)) return;
  expansion.scope.names.push_back({part.ptr(), edge});
  expansion.steps.insert(expansion.steps.end() - 1, {{Op::save, part}, {Op::prepaid, part}});
}

}  // namespace

Namer::Namer(nb::handle type, nb::handle form)
    : factory_edge_(nb::cast<const core::Edge*>(form.attr("factory_edge"))),
      class_edge_(nb::cast<const core::Edge*>(form.attr("class_edge"))),
      has_users_hook_(nb::cast<bool>(form.attr("has_users_hook"))) {
  for (const nb::handle store : nb::borrow<nb::list>(form.attr("stores"))) {
    const nb::object name = store[0];
    const nb::object descriptor = store[1];
    const bool is_slot = !name.equal(nb::str("__dict__"));
    stores_.push_back({is_slot ? name : nb::object(), descriptor, is_slot ? offset_of(descriptor, type) : 0});
  }
  for (const nb::handle edge : nb::borrow<nb::list>(form.attr("fields"))) {
    fields_.push_back(nb::cast<const core::Edge*>(edge));
  }
}

bool Namer::name_parts(nb::handle value, Kind& kind, bool only_attributes, Expansion& expansion) {
  const bool needs_attributes = has_users_hook_ || !only_attributes;
  const bool usual =
      (!needs_attributes || read_attributes(value)) && (!has_users_hook_ || name_nested(kind, expansion));
  if (usual && !only_attributes) {
    name_attributes(value, kind, expansion.scope);
    if (!expansion.scope.sealed) name_copies(expansion);
  }
  if (usual && class_edge_ != nullptr) put_class_last(value.type(), expansion);
  attributes_.clear();
  return usual;
}

bool Namer::read_attributes(nb::handle value) {
  for (const auto& [name, descriptor, offset] : stores_) {
    if (offset != 0) {
      PyObject* stored = *reinterpret_cast<PyObject**>(reinterpret_cast<char*>(value.ptr()) + offset);
      if (stored != nullptr) attributes_.push_back({name, nb::borrow(stored)});
      continue;
    }
    const descrgetfunc get = Py_TYPE(descriptor.ptr())->tp_descr_get;
    nb::object stored = nb::steal(get(descriptor.ptr(), value.ptr(), value.type().ptr()));
    if (!stored.is_valid()) {
      const bool is_empty_slot = name.is_valid() && PyErr_ExceptionMatches(PyExc_AttributeError) != 0;
      PyErr_Clear();
      if (!is_empty_slot) return false;
    } else if (name.is_valid()) {
      attributes_.push_back({name, std::move(stored)});
    } else {
      if (!PyDict_CheckExact(stored.ptr()) || nb::len(stored) > kMostAttributes) return false;
      PyObject* key = nullptr;
      PyObject* each = nullptr;
      for (Py_ssize_t at = 0; PyDict_Next(stored.ptr(), &at, &key, &each) != 0;) {
        if (PyUnicode_CheckExact(key)) attributes_.push_back({nb::borrow(key), nb::borrow(each)});
      }
    }
  }
  return true;
}

// An attribute keeps its name where __getstate__ has saved it under another key, or deeper down.
bool Namer::name_nested(Kind& kind, Expansion& expansion) const {
  if (expansion.steps.back().op != Op::state || !PyDict_CheckExact(expansion.steps.back().operand.ptr())) return true;
  const nb::handle state = expansion.steps.back().operand;
  if (nb::len(state) > kMostAttributes) return false;
  const auto is_called = [](nb::handle name) {
    return [name](const Named& each) {
      return each.name.is(name) || (PyUnicode_GET_LENGTH(each.name.ptr()) == PyUnicode_GET_LENGTH(name.ptr()) &&
                                    PyUnicode_Compare(each.name.ptr(), name.ptr()) == 0);
    };
  };

  std::vector<nb::object> queue;
  std::vector<PyObject*> under_own_names;
  PyObject* key = nullptr;
  PyObject* saved = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(state.ptr(), &at, &key, &saved) != 0;) {
    if (!PyUnicode_CheckExact(key)) return false;
    if (std::ranges::none_of(attributes_, is_called(key))) {
      queue.push_back(nb::borrow(saved));
    } else if (!Opcodes::is_atom(saved) && !PyUnicode_CheckExact(saved)) {
      under_own_names.push_back(saved);
    }
  }
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const nb::object part = queue[i];
    if (Opcodes::is_atom(part.ptr()) || PyUnicode_CheckExact(part.ptr())) continue;
    const auto holder =
        std::find_if(attributes_.rbegin(), attributes_.rend(), [&](const Named& each) { return each.object.is(part); });
    const core::Edge* edge = nullptr;
    if (holder != attributes_.rend()) {
      if (stores_.size() > 1 && std::ranges::count_if(attributes_, is_called(holder->name)) > 1) return false;
      edge = kind.attribute(holder->name).edge;
    }
    if (edge == nullptr) {
      enqueue_parts(part, queue);
    } else if (std::ranges::count(under_own_names, part.ptr()) == 0) {
      bring_forward(part, edge, expansion);
    }
  }
  return true;
}

void Namer::name_attributes(nb::handle value, Kind& kind, Scope& scope) const {
  scope.names.reserve(attributes_.size() + fields_.size() + 1);
  for (const auto& [name, object] : attributes_) {
    if (!Opcodes::is_atom(object.ptr())) name_once(scope, object, kind.attribute(name).edge);
  }
  if (factory_edge_ != nullptr) {
    const nb::object factory = value.attr(names().default_factory);
    if (!Opcodes::is_atom(factory.ptr())) name_once(scope, factory, factory_edge_);
  }
  if (fields_.empty()) return;
  const std::span<PyObject* const> items = items_of(value);
  for (std::size_t i = 0; i < std::min(items.size(), fields_.size()); ++i) {
    if (!Opcodes::is_atom(items[i])) name_once(scope, items[i], fields_[i]);
  }
}

// A container that a reducer has copied from an attribute gets that attribute's name.
void Namer::name_copies(Expansion& expansion) const {
  for (const Step& step : expansion.steps) {
    if (!PyTuple_CheckExact(step.operand.ptr())) continue;
    for (PyObject* copy : items_of(step.operand)) {
      if (!is_copied(copy) || nb::len(copy) == 0 || expansion.scope.name_of(copy)) continue;
      for (const auto& [name, original] : attributes_) {
        if (is_copied(original) && nb::len(original) == nb::len(copy) && first_of(original).is(first_of(copy))) {
          name_once(expansion.scope, copy, expansion.scope.name_of(original).value_or(nullptr));
        }
      }
    }
  }
}

// So that what its methods reach is blamed on the instance's own attribute, if any.
void Namer::put_class_last(nb::handle type, Expansion& expansion) const {
  std::erase_if(expansion.scope.names, [type](const Scope::Name& name) { return type.is(name.value); });
  expansion.scope.names.push_back({type.ptr(), class_edge_});
  auto end = expansion.steps.end();
  for (auto step = end; step != expansion.steps.begin();) {
    if ((--step)->operand.is(type)) std::rotate(step, step + 1, end--);
  }
}

}  // namespace shipscan::python
