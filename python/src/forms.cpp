#include "forms.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "names.hpp"

namespace shipscan::python {
namespace {

constexpr std::size_t kMostFormsInAGroup = 64;
constexpr std::size_t kMostGroups = 4096;

constexpr Py_ssize_t kItems = 3;  // Where they lie in a reduction. The pairs come next.
constexpr std::array kOpsForItems{Op::items, Op::pairs};

nb::handle part_of(nb::handle reduction, Py_ssize_t position) {
  return PyTuple_GET_SIZE(reduction.ptr()) > position ? PyTuple_GET_ITEM(reduction.ptr(), position) : Py_None;
}

nb::handle state_of(nb::handle reduction) { return part_of(reduction, 2); }

bool is_sure_to_end(nb::handle iterator) {
  PyTypeObject* type = Py_TYPE(iterator.ptr());
  const bool is_compiled = PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) != 0;
  return type == &PyListIter_Type || type == &PyTupleIter_Type ||
         (is_compiled && std::string_view(type->tp_name).ends_with("collections._deque_iterator"));
}

}  // namespace

nb::object Outcome::take() {
  if (error) throw std::move(*std::exchange(error, nullptr));
  return std::move(reduction);
}

void Reduction::clear() {
  expansion.steps.clear();
  expansion.scope.names.clear();
  detail = nullptr;
  outcome = {};
  instance.reset();
}

std::optional<Forms::Signature> Forms::signature_of(nb::handle value, nb::handle reduction) {
  constexpr Py_ssize_t kLongest = 6;
  PyObject* tuple = reduction.ptr();
  if (!PyTuple_CheckExact(tuple) || PyTuple_GET_SIZE(tuple) < 2 || PyTuple_GET_SIZE(tuple) > kLongest) return {};
  if (!part_of(reduction, kLongest - 1).is_none()) return {};  // It has a function that sets the state.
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

std::deque<Forms::Form>* Forms::group_of(nb::handle value, Class& known, bool may_add) {
  if (known.likeness.is_none()) return known.groups.empty() ? &known.groups.emplace_back() : &known.groups.front();
  const nb::object key = known.likeness(value);
  if (const nb::handle number = PyDict_GetItem(known.group_numbers.ptr(), key.ptr()); number.is_valid()) {
    return &known.groups[nb::cast<std::size_t>(number)];
  }
  if (!may_add || known.groups.size() == kMostGroups) return nullptr;
  known.group_numbers[key] = known.groups.size();
  return &known.groups.emplace_back();
}

void Forms::learn(nb::handle value, Kind& kind, nb::handle form, const Expansion& expansion) {
  const nb::object reduction = form.attr("reduction");
  std::optional<Signature> signature = signature_of(value, reduction);
  if (!signature) return;
  for (const auto& [op, operand] : expansion.steps) {
    if (op == Op::items || op == Op::pairs) signature->has_items[op == Op::pairs ? 1 : 0] = nb::len(operand) > 0;
  }
  auto known = classes_.find(&kind);
  if (known == classes_.end()) {
    known =
        classes_.emplace(&kind, Class{form.attr("reducer"), form.attr("likeness"), {}, {}, Namer(value.type(), form)})
            .first;
    kind.has_forms = true;
  }
  std::deque<Form>* group = group_of(value, known->second, true);
  if (group == nullptr || group->size() == kMostFormsInAGroup) return;
  if (std::ranges::count(*group, *signature, &Form::signature) != 0) return;
  std::vector<nb::object> kept{nb::borrow(signature->function)};
  for (PyTypeObject* type : signature->state) kept.push_back(nb::borrow(type));
  group->push_back({*signature, std::move(kept), nb::cast<bool>(form.attr("new_object")),
                    nb::cast<bool>(form.attr("starts_empty")), nb::cast<bool>(form.attr("sealed")),
                    nb::cast<std::string>(form.attr("detail"))});
}

nb::object Forms::call_reducer(nb::handle value, const Class& known) const {
  return nb::steal(known.reducer.is_none()
                       ? PyObject_CallMethodOneArg(value.ptr(), names().reduce_ex.ptr(), protocol_.ptr())
                       : PyObject_CallOneArg(known.reducer.ptr(), value.ptr()));
}

void Forms::reduce(nb::handle value, Kind& kind, Reduction& into) {
  if (!kind.has_forms || (!excluded_.empty() && excluded_.contains(value.ptr()))) return;
  if (const auto kept = put_back_.empty() ? put_back_.end() : put_back_.find(value.ptr()); kept != put_back_.end()) {
    into = std::move(kept->second.back());
    kept->second.pop_back();
    if (kept->second.empty()) put_back_.erase(kept);
    return;
  }
  Class& known = classes_.at(&kind);
  const std::deque<Form>* group = group_of(value, known, false);
  if (group == nullptr) return;

  const nb::handle type = value.type();
  into.instance = nb::borrow(value);
  into.outcome.reduction = call_reducer(value, known);
  if (!into.outcome.reduction.is_valid()) {
    into.outcome.error = std::make_unique<nb::python_error>();
    return;
  }
  std::optional<Signature> signature = signature_of(value, into.outcome.reduction);
  Drained drained;
  if (!signature || !drain(into.outcome, drained)) return;
  for (std::size_t i = 0; i < drained.size(); ++i)
    signature->has_items[i] = drained[i].is_valid() && nb::len(drained[i]) > 0;
  const auto form = std::ranges::find(*group, *signature, &Form::signature);
  if (form == group->end() || !value.type().is(type) || !follow(value, kind, known, *form, drained, into)) {
    return refill(into.outcome, drained);
  }
  into.detail = &form->detail;
  into.outcome.reduction.reset();  // So that a temporary's only holder is its step.
}

// False if the Guide must see to the iterators, or if one has raised.
bool Forms::drain(Outcome& outcome, Drained& drained) {
  const nb::handle items = part_of(outcome.reduction, kItems);
  const nb::handle pairs = part_of(outcome.reduction, kItems + 1);
  if (!items.is_none() && !is_sure_to_end(items)) return false;
  if (!pairs.is_none() && Py_TYPE(pairs.ptr()) != &PyDictIterItem_Type) return false;
  for (std::size_t i = 0; i < drained.size(); ++i) {
    const nb::handle iterator = part_of(outcome.reduction, kItems + static_cast<Py_ssize_t>(i));
    if (iterator.is_none()) continue;
    drained[i] = nb::steal(PySequence_List(iterator.ptr()));
    if (!drained[i].is_valid()) {
      outcome.error = std::make_unique<nb::python_error>();
      return false;
    }
  }
  return true;
}

// Gives the reduction new iterators, for the Guide.
void Forms::refill(Outcome& outcome, const Drained& drained) {
  if (!drained[0].is_valid() && !drained[1].is_valid()) return;
  const nb::list parts(outcome.reduction);
  for (std::size_t i = 0; i < drained.size(); ++i) {
    if (drained[i].is_valid()) parts[static_cast<std::size_t>(kItems) + i] = nb::iter(drained[i]);
  }
  outcome.reduction = nb::tuple(parts);
}

// Takes the steps that _pickling/steps.py does.
bool Forms::follow(nb::handle value, Kind& kind, Class& known, const Form& form, const Drained& drained,
                   Reduction& into) {
  nb::handle called = form.signature.function;
  nb::object arguments = nb::borrow(PyTuple_GET_ITEM(into.outcome.reduction.ptr(), 1));
  if (form.new_object) {
    called = value.type();
    if (!called.is(PyTuple_GET_ITEM(arguments.ptr(), 0))) return false;
    arguments = nb::steal(PyTuple_GetSlice(arguments.ptr(), 1, form.signature.arguments));
    if (!arguments.is_valid()) throw nb::python_error();
  }
  const nb::handle state = state_of(into.outcome.reduction);
  const bool has_state = !state.is_none();
  const bool only_attributes = form.new_object && form.signature.arguments == 1 && !drained[0].is_valid() &&
                               !drained[1].is_valid() && PyDict_CheckExact(state.ptr());

  Expansion& expansion = into.expansion;
  expansion.scope.sealed = form.sealed;
  expansion.opcodes = has_state ? 2 : 1;
  expansion.steps.reserve(4);
  expansion.steps.push_back({Op::save, nb::borrow(called)});
  expansion.steps.push_back({Op::save, std::move(arguments)});
  expansion.steps.push_back({Op::memoize, nb::bool_(has_state && form.starts_empty)});
  for (std::size_t i = 0; i < drained.size(); ++i) {
    if (drained[i].is_valid()) expansion.steps.push_back({kOpsForItems[i], drained[i]});
  }
  if (has_state) expansion.steps.push_back({Op::state, nb::borrow(state)});
  return known.namer.name_parts(value, kind, only_attributes, expansion);
}

void Forms::put_back(Reduction& reduction) {
  if (PyObject* instance = reduction.instance.ptr()) put_back_[instance].push_back(std::exchange(reduction, {}));
}

std::vector<Reduction> Forms::take_leftovers() {
  std::vector<Reduction> leftovers;
  for (auto& [instance, reductions] : std::exchange(put_back_, {})) {
    std::ranges::move(reductions, std::back_inserter(leftovers));
  }
  return leftovers;
}

}  // namespace shipscan::python
