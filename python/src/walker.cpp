// The part of Walker that runs the loop, keeps the memo and follows reductions.
#include "walker.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <utility>

#include "core/path.hpp"
#include "names.hpp"

namespace shipscan::python {
namespace {

Expansion read_expansion(nb::handle from_guide) {
  Expansion expansion{.scope = {.is_sorted = true, .sealed = nb::cast<bool>(from_guide.attr(names().sealed))},
                      .opcodes = nb::cast<std::uint64_t>(from_guide.attr(names().opcodes)),
                      .from_guide = nb::borrow(from_guide)};
  const auto edges = nb::borrow<nb::dict>(from_guide.attr(names().names));
  expansion.scope.names.reserve(edges.size());
  for (const auto [id, edge] : edges) {
    expansion.scope.names.push_back({static_cast<PyObject*>(PyLong_AsVoidPtr(id.ptr())),
                                     edge.is_none() ? nullptr : nb::cast<const core::Edge*>(edge)});
  }
  std::ranges::sort(expansion.scope.names, {}, &Scope::Name::value);
  const auto steps = nb::borrow<nb::list>(from_guide.attr(names().steps));
  expansion.steps.reserve(steps.size());
  for (const nb::handle each : steps) {
    const auto op = static_cast<Op>(nb::cast<int>(nb::handle(PyTuple_GET_ITEM(each.ptr(), 0))));
    expansion.steps.push_back({op, nb::borrow(PyTuple_GET_ITEM(each.ptr(), 1))});
  }
  return expansion;
}

}  // namespace

Walker::Walker(nb::handle guide, core::Recorder& recorder, bool sweeping, Trails* trails)
    : guide_(guide),
      recorder_(recorder),
      trails_(trails),
      opcodes_(nb::cast<int>(guide.attr(names().protocol))),
      key_names_(guide.attr(names().key_names)),
      settled_(guide.attr(names().settled)),
      blamed_(guide.attr(names().blamed)),
      module_dicts_by_name_(nb::cast<bool>(guide.attr(names().module_dicts_by_name))),
      labels_(guide) {
  if (!sweeping) return;
  forms_.emplace(opcodes_.protocol());
  sweep_.emplace(Sweep::Walk{recorder_, opcodes_, memo_, labels_, *forms_, key_names_, module_dicts_by_name_});
}

void Walker::walk(nb::handle root) {
  root_ = root;
  try {
    run();
  } catch (const MetAgain&) {
    pass_on_interruptions();
    throw;
  }
  pass_on_interruptions();
  if (!blamed_.is_none()) report(nb::cast<const core::Problem&>(blamed_[1]), root);  // It was not met again.
  recorder_.add_bytes(opcodes_.envelope(recorder_.total_bytes() - unframed_bytes_, unframed_values_));
  const auto problems = nb::borrow<nb::list>(guide_.attr(names().problems_of_the_whole)(root));
  for (const nb::handle problem : problems) report(nb::cast<const core::Problem&>(problem), root);
}

void Walker::run() {
  constexpr std::uint64_t kWorkBetweenSignalChecks = 4096;
  for (save(root_, {}); !tasks_.empty();) {
    if (++work_ >= kWorkBetweenSignalChecks) {
      work_ = 0;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    std::visit([this](auto& task) { step(task); }, tasks_.back());
  }
}

// A signal's handler may have raised in a reducer that a sweep has called, for an instance that the walk never reached.
void Walker::pass_on_interruptions() {
  if (!forms_) return;
  for (Reduction& each : forms_->take_leftovers()) {
    if (each.outcome.error) ask_guide(each.instance, std::move(each.outcome));
  }
}

void Walker::step(Leave& /*leave*/) {
  recorder_.leave();
  tasks_.pop_back();
}

void Walker::step(Save& task) {
  const Save taken = std::move(task);
  tasks_.pop_back();
  if (taken.after_key) std::get<Leave>(tasks_.back()).value = taken.object;
  save(taken.object, taken.way);
}

void Walker::step(Close& close) {
  const Open& top = open_.back();
  if (close.memoize) memoize(top.object, close.transient);
  if (Memo::Entry* entry = close.transient ? nullptr : memo_.find(top.object.ptr())) entry->unfinished = false;
  if (top.too_deep) report(nb::cast<const core::Problem&>(guide_.attr("too_deep")()), top.object);
  open_.pop_back();
  tasks_.pop_back();
}

void Walker::step(Steps& steps) {
  const Scope& scope = steps.expansion.scope;
  if (steps.next == steps.expansion.steps.size()) return tasks_.pop_back();
  const Step& next = steps.expansion.steps[steps.next++];
  const bool transient = !steps.expansion.from_guide.is_valid() && is_transient(next.operand.ptr());
  const auto [op, operand] = next;  // A copy, since a chain that is given up takes its tasks with it.
  switch (op) {
    case Op::save:
      return save_named(operand, {.scope = &scope, .hashed = steps.hashed, .transient = transient});
    case Op::memoize:
      memoize(steps.object);
      memo_.find(steps.object.ptr())->unfinished = nb::cast<bool>(operand);
      return;
    case Op::state:
      return save(operand, {.scope = &scope, .attributes = steps.kind, .transient = transient});
    case Op::skip:
      for (int left = nb::cast<int>(operand); left > 0; --left) recorder_.add_bytes(opcodes_.put(memo_.skip()));
      return;
    case Op::data: {
      const std::uint64_t before = recorder_.total_bytes();
      save_bytes(nb::cast<std::uint64_t>(operand), {});
      return note_leaf(before);
    }
    case Op::prepaid:
      if (Memo::Entry* entry = memo_.find(operand.ptr())) entry->prepaid = true;
      return;
    case Op::items:
    case Op::pairs: {
      const auto size = static_cast<Py_ssize_t>(nb::len(operand));
      recorder_.add_bytes(opcodes_.batches(nb::len(operand)));
      if (!steps.pairs.opened) recorder_.add_items(nb::len(operand));
      if (PyDict_Check(operand.ptr())) {
        tasks_.emplace_back(Entries{operand, steps.pairs, size});
        return;
      }
      generated_.push_back(operand);
      tasks_.emplace_back(Items{operand, operand, steps.pairs, op == Op::pairs, size});
    }
  }
}

void Walker::enter(const core::Edge& edge, nb::handle value) {
  const bool filled_cell = PyCell_Check(value.ptr()) && PyCell_GET(value.ptr()) != nullptr;
  const core::Type& label = *labels_.kind_of(filled_cell ? PyCell_GET(value.ptr()) : value).label;
  recorder_.enter(edge, label);
  recorder_.set_type(label);
  tasks_.emplace_back(Leave{value});
}

void Walker::enter(const core::Element& element, nb::handle value) {
  const core::Type& label = *labels_.kind_of(value).label;
  recorder_.enter_element(labels_.element(), label, element);
  recorder_.set_type(label);
  tasks_.emplace_back(Leave{value});
}

// A value inside a reduction: one of the object's own parts, or the reducer's wrapping.
void Walker::save_named(nb::handle value, Way way) {
  if (const std::optional<const core::Edge*> edge = way.scope->name_of(value)) {
    if (*edge != nullptr) {
      enter(**edge, value);
    } else if (!PyType_Check(value.ptr())) {
      recorder_.set_type(*labels_.kind_of(value).label);
    }
    return save(value, {.hashed = way.hashed, .transient = way.transient});
  }
  PyObject* object = value.ptr();
  if (way.scope->is_wrapping(object)) return save(value, way);
  if (Opcodes::is_atom(object) || (way.scope->sealed && is_shared_everywhere(object) && !PyType_Check(object))) {
    return save(value, {.transient = way.transient});  // Nothing can be wrong with it, so it needs no place.
  }
  if (way.scope->sealed) enter(labels_.hidden(), value);
  save(value, {.transient = way.transient});
}

void Walker::save(nb::handle value, Way way) {
  PyObject* object = value.ptr();
  if (Opcodes::is_atom(object)) return recorder_.add_bytes(opcodes_.atom(object));
  if (save_again(value, way)) return;
  if (!blamed_.is_none() && value.is(blamed_[0])) {
    report(nb::cast<const core::Problem&>(blamed_[1]), value);
    blamed_ = nb::none();
  }
  if (!save_leaf(value, way.transient) && !save_container(value, way)) save_instance(value, way);
}

bool Walker::save_again(nb::handle value, Way way) {
  if (Memo::Entry* entry = way.transient ? nullptr : memo_.find(value.ptr())) {
    if (std::exchange(entry->prepaid, false)) return true;
    recorder_.add_bytes(opcodes_.get(entry->index));
    if (way.scope == nullptr && !is_shared_everywhere(value.ptr())) recorder_.share(entry->row);
    if (way.hashed && entry->unfinished) {
      const nb::object problem = guide_.attr("hashed_early")(value);
      if (!problem.is_none()) report(nb::cast<const core::Problem&>(problem), value);
    }
    return true;
  }
  if (memo_.was_passed_over(value.ptr())) throw MetAgain();  // NOLINT(bugprone-std-exception-baseclass)
  const auto failed = failures_.find(value.ptr());
  if (failed == failures_.end()) return false;

  // One object under two names is one cause. Inside a library's object, it is that object's fault too.
  Failure& first = failed->second;
  const core::Place place = recorder_.place();
  if (place.segments == first.place.segments) return true;
  const bool in_library = place.inner_type != nullptr || first.place.inner_type != nullptr;
  const bool via_class = std::ranges::count(place.segments, "__class__") != 0;
  if (place.key == first.place.key || (in_library && !via_class) || PyType_Check(value.ptr())) {
    report(place, first.problem, value);
    if (first.place.inner_type != nullptr && place.inner_type == nullptr) first.place = place;
  } else {
    recorder_.note(first.place, first.problem.code, "also held by " + core::join_segments(place.segments));
  }
  return true;
}

void Walker::memoize(nb::handle value, bool transient) {
  if (transient) return recorder_.add_bytes(opcodes_.put(memo_.skip()));
  // If it came up again among its own parts, the pickler drops this copy and fetches that one.
  if (const Memo::Entry* entry = memo_.find(value.ptr())) return recorder_.add_bytes(1 + opcodes_.get(entry->index));
  recorder_.add_bytes(opcodes_.put(memo_.add(value.ptr(), recorder_.row()).index));
}

void Walker::save_instance(nb::handle value, Way way) {
  Kind& kind = labels_.kind_of(value);
  if (kind.plain) return save_plain(value, kind);

  Reduction reduction;
  if (forms_) forms_->reduce(value, kind, reduction);
  if (reduction.has_form()) {
    if (!reduction.detail->empty()) recorder_.set_detail(*reduction.detail);
    return follow(value, kind, way, std::move(reduction.expansion));
  }

  const nb::object expansion = ask_guide(value, std::move(reduction.outcome));
  const nb::object text = expansion.attr(names().detail);
  const auto detail = nb::cast<std::string_view>(text);
  if (!detail.empty()) recorder_.set_detail(detail);
  if (const nb::object failure = expansion.attr(names().failure); !failure.is_none()) {
    return fail(value, nb::cast<const core::Problem&>(failure));
  }
  for (const nb::handle problem : nb::borrow<nb::list>(expansion.attr(names().problems)))
    report(nb::cast<const core::Problem&>(problem), value);
  kind.plain = nb::cast<bool>(expansion.attr(names().plain));
  Expansion steps = read_expansion(expansion);
  if (const nb::object form = expansion.attr(names().form); forms_ && !form.is_none())
    forms_->learn(value, kind, form, steps);
  follow(value, kind, way, std::move(steps));
}

nb::object Walker::ask_guide(nb::handle value, Outcome outcome) {
  if (outcome.is_set()) return guide_.attr(names().expand)(value, std::move(outcome));
  const nb::handle settled = find_by_id(settled_, value);
  return settled.is_valid() ? nb::borrow(PyTuple_GET_ITEM(settled.ptr(), 1)) : guide_.attr(names().expand)(value);
}

void Walker::follow(nb::handle value, Kind& kind, Way way, Expansion expansion) {
  recorder_.add_bytes(expansion.opcodes);
  if (!open(value, 1)) return;
  tasks_.emplace_back(Steps{nb::borrow(value), std::move(expansion), &kind, way.hashed && PyTuple_Check(value.ptr()),
                            way.opened ? way : Way{}});
}

// An earlier instance has shown that the class needs no questions, and sees to saving the class.
void Walker::save_plain(nb::handle value, Kind& kind) {
  const nb::object state = nb::steal(PyObject_GenericGetDict(value.ptr(), nullptr));
  if (!state.is_valid()) throw nb::python_error();
  const bool has_state = PyDict_GET_SIZE(state.ptr()) > 0;
  const bool internal = kind.label->library;
  if (internal) recorder_.enter(labels_.hidden(), *kind.label);
  if (!save_again(value.type(), {})) recorder_.add_bytes(opcodes_.get(memo_.next_index()));  // Its turn is yet to come.
  if (internal) recorder_.leave();
  recorder_.add_bytes(Opcodes::plain_instance(has_state));
  memoize(value);
  if (!has_state || !open(value, 1)) return;
  memo_.find(value.ptr())->unfinished = true;
  tasks_.emplace_back(Save{state, {nullptr, &kind}});
}

// False if the real pickler would have run out of stack here. The tasks may then have been cut short.
bool Walker::open(nb::handle value, std::uint64_t depth, Close close) {
  if constexpr (PY_VERSION_HEX >= 0x030E0000) depth = 2;  // It limits the stack's bytes, which all levels spend alike.
  depth += open_.empty() ? 0 : open_.back().depth;
  if (depth > kDepthThatIsAlwaysFine && !depth_limit_)
    depth_limit_ = nb::cast<std::uint64_t>(guide_.attr("depth_limit")());
  if (depth_limit_ && depth > std::max(*depth_limit_, kDepthThatIsAlwaysFine)) {
    abandon_chain();
    return false;
  }
  open_.push_back({nb::borrow(value), tasks_.size(), depth, recorder_.depth()});
  tasks_.emplace_back(close);
  return true;
}

}  // namespace shipscan::python
