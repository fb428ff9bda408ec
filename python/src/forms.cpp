#include "forms.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <utility>

#include "names.hpp"

namespace shipscan::python {
namespace {

constexpr std::size_t kMostFormsInAGroup = 64;
constexpr std::size_t kMostGroups = 4096;

nb::handle state_of(nb::handle reduction) {
  return PyTuple_GET_SIZE(reduction.ptr()) > 2 ? PyTuple_GET_ITEM(reduction.ptr(), 2) : Py_None;
}

}  // namespace

nb::object Outcome::take() {
  if (error) throw *std::exchange(error, std::nullopt);  // NOLINT(bugprone-unchecked-optional-access)
  return std::move(reduction);
}

std::optional<Forms::Signature> Forms::signature_of(nb::handle value, nb::handle reduction) {
  constexpr Py_ssize_t kLongest = 6;
  PyObject* tuple = reduction.ptr();
  if (!PyTuple_CheckExact(tuple) || PyTuple_GET_SIZE(tuple) < 2 || PyTuple_GET_SIZE(tuple) > kLongest) return {};
  for (Py_ssize_t i = 3; i < PyTuple_GET_SIZE(tuple); ++i) {
    if (PyTuple_GET_ITEM(tuple, i) != Py_None) return {};  // It has items, or a function that sets the state.
  }
  PyObject* function = PyTuple_GET_ITEM(tuple, 0);
  PyObject* arguments = PyTuple_GET_ITEM(tuple, 1);
  PyObject* state = state_of(reduction).ptr();
  if (!PyTuple_CheckExact(arguments) || state == arguments || state == function || state == value.ptr()) return {};
  Signature signature{function, PyTuple_GET_SIZE(arguments), {Py_TYPE(state)}};
  if (PyTuple_CheckExact(state) && PyTuple_GET_SIZE(state) == 2) {
    signature.state = {Py_TYPE(state), Py_TYPE(PyTuple_GET_ITEM(state, 0)), Py_TYPE(PyTuple_GET_ITEM(state, 1))};
  }
  return signature;
}

std::vector<Forms::Form>* Forms::group_of(nb::handle value, Class& known, bool may_add) {
  if (known.likeness.is_none()) return known.groups.empty() ? &known.groups.emplace_back() : &known.groups.front();
  const nb::object key = known.likeness(value);
  if (const nb::handle number = PyDict_GetItem(known.group_numbers.ptr(), key.ptr()); number.is_valid()) {
    return &known.groups[nb::cast<std::size_t>(number)];
  }
  if (!may_add || known.groups.size() == kMostGroups) return nullptr;
  known.group_numbers[key] = known.groups.size();
  return &known.groups.emplace_back();
}

void Forms::learn(nb::handle value, Kind& kind, nb::handle form) {
  const nb::object reduction = form.attr("reduction");
  const std::optional<Signature> signature = signature_of(value, reduction);
  if (!signature) return;
  auto known = classes_.find(&kind);
  if (known == classes_.end()) {
    known = classes_.emplace(&kind, Class{form.attr("reducer"), form.attr("likeness"), {}, {}, Namer(form)}).first;
  }
  std::vector<Form>* group = group_of(value, known->second, true);
  if (group == nullptr || group->size() == kMostFormsInAGroup) return;
  if (std::ranges::count(*group, *signature, &Form::signature) != 0) return;
  std::vector<nb::object> kept{nb::borrow(signature->function)};
  for (PyTypeObject* type : signature->state) kept.push_back(nb::borrow(type));
  group->push_back({*signature, std::move(kept), nb::cast<bool>(form.attr("new_object")),
                    nb::cast<bool>(form.attr("starts_empty")), nb::cast<bool>(form.attr("sealed")),
                    nb::cast<std::string>(form.attr("detail"))});
}

nb::object Forms::reduce(nb::handle value, const Class& known) const {
  return nb::steal(known.reducer.is_none()
                       ? PyObject_CallMethodOneArg(value.ptr(), names().reduce_ex.ptr(), protocol_.ptr())
                       : PyObject_CallOneArg(known.reducer.ptr(), value.ptr()));
}

std::optional<Forms::Match> Forms::expand(nb::handle value, Kind& kind, Outcome& outcome) {
  const auto found = classes_.find(&kind);
  if (found == classes_.end()) return {};
  Class& known = found->second;
  const std::vector<Form>* group = group_of(value, known, false);
  if (group == nullptr) return {};

  const nb::handle type = value.type();
  outcome.reduction = reduce(value, known);
  if (!outcome.reduction.is_valid()) {
    outcome.error.emplace();
    return {};
  }
  const std::optional<Signature> signature = signature_of(value, outcome.reduction);
  const auto form = signature ? std::ranges::find(*group, *signature, &Form::signature) : group->end();
  if (form == group->end() || !value.type().is(type)) return {};

  nb::handle called = form->signature.function;
  nb::object arguments = nb::borrow(PyTuple_GET_ITEM(outcome.reduction.ptr(), 1));
  if (form->new_object) {
    if (!type.is(PyTuple_GET_ITEM(arguments.ptr(), 0))) return {};
    called = type;
    arguments = nb::steal(PyTuple_GetSlice(arguments.ptr(), 1, form->signature.arguments));
    if (!arguments.is_valid()) throw nb::python_error();
  }
  const nb::handle state = state_of(outcome.reduction);
  const bool has_state = !state.is_none();
  const bool only_attributes = form->new_object && form->signature.arguments == 1 && PyDict_CheckExact(state.ptr());

  Expansion expansion{.scope = {.sealed = form->sealed}, .opcodes = has_state ? 2U : 1U};
  expansion.steps.reserve(4);
  expansion.steps.push_back({Op::save, nb::borrow(called)});
  expansion.steps.push_back({Op::save, std::move(arguments)});
  expansion.steps.push_back({Op::memoize, nb::bool_(has_state && form->starts_empty)});
  if (has_state) expansion.steps.push_back({Op::state, nb::borrow(state)});
  if (!known.namer.name_parts(value, kind, only_attributes, expansion)) return {};
  outcome.reduction.reset();
  return Match{std::move(expansion), &form->detail};
}

}  // namespace shipscan::python
