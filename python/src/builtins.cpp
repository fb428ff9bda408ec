// The part of Walker for the types that the pickler handles by itself, which no reducer can intercept.
#include <nanobind/stl/string.h>

#include <algorithm>
#include <memory>

#include "core/path.hpp"
#include "names.hpp"
#include "walker.hpp"

namespace shipscan::python {
namespace {

// A reducer that keeps adding to the container it is in would never let the pickler finish.
constexpr Py_ssize_t kMostGrowth = 100'000;

// A sweep takes no more at a time, so that signals are seen to.
constexpr Py_ssize_t kMostSwept = 4096;
constexpr Py_ssize_t kWorthSweeping = 16;

std::string_view content_of(const char* data, Py_ssize_t size) { return {data, static_cast<std::size_t>(size)}; }

core::Problem mutation() {
  return {Code::reducer_raised, "this container changes while it is being serialized",
          "its elements' __reduce__ or __getstate__, and other threads, must leave it alone"};
}

void prefetch_item(PyObject* sequence, Py_ssize_t position) {
  if (position < PySequence_Fast_GET_SIZE(sequence)) __builtin_prefetch(PySequence_Fast_GET_ITEM(sequence, position));
}

}  // namespace

// For a part whose holder is a step of a learnt form, or is itself transient. A container that a sweep could take is
// kept, so that no new object gets the address of an item that was passed over.
bool Walker::is_transient(PyObject* part) {
  if (Py_REFCNT(part) != 1 || !is_gone_with_its_holder(part)) return false;
  if (PyTuple_CheckExact(part) || PyList_CheckExact(part)) return Py_SIZE(part) < kWorthSweeping;
  return !PyDict_CheckExact(part) || PyDict_GET_SIZE(part) < kWorthSweeping;
}

bool Walker::save_leaf(nb::handle value, bool transient) {
  PyObject* object = value.ptr();
  const std::uint64_t before = recorder_.total_bytes();
  if (PyUnicode_CheckExact(object)) {
    recorder_.add_bytes(opcodes_.text(object));
    memoize(value, transient);
  } else if (PyBytes_CheckExact(object)) {
    const std::string_view content = content_of(PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object));
    save_bytes(content.size(), content);
    memoize(value, transient);
  } else if (PyByteArray_CheckExact(object) && opcodes_.protocol() >= 5) {
    recorder_.add_bytes(9 + static_cast<std::uint64_t>(PyByteArray_GET_SIZE(object)));
    memoize(value);
  } else if (PyPickleBuffer_Check(object)) {
    save_buffer(value, transient);
  } else if (value.type().is(blob_class_)) {
    const auto& blob = nb::cast<const Blob&>(value);
    Py_buffer view{};
    const bool needed = opcodes_.protocol() < 3 && !blob.content.is_none();
    if (needed && PyObject_GetBuffer(blob.content.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
    const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, &PyBuffer_Release);
    save_bytes(blob.size, content_of(static_cast<const char*>(view.buf), view.len));
    memoize(value);
  } else {
    return false;
  }
  note_leaf(before);
  return true;
}

void Walker::note_leaf(std::uint64_t total_before) {
  if (const std::uint64_t size = recorder_.total_bytes() - total_before; size >= Opcodes::kFrame) {
    unframed_bytes_ += size;
    ++unframed_values_;
  }
}

void Walker::save_bytes(std::uint64_t size, std::string_view content) {
  if (size > UINT32_MAX && opcodes_.protocol() < 4) {
    report({Code::unpicklable, "this protocol cannot hold more than 4 GiB in one piece", "use protocol 4 or 5"}, {});
  }
  if (opcodes_.protocol() >= 3) {
    recorder_.add_bytes(Opcodes::bytes(size));
  } else {
    // _codecs.encode(text, "latin1"), whose function and second argument are written once.
    constexpr std::uint64_t kCodecNames = 27;
    if (text_codec_) {
      recorder_.add_bytes(2 * opcodes_.get(*text_codec_));
    } else {
      text_codec_ = memo_.next_index();
      recorder_.add_bytes(kCodecNames + opcodes_.put(memo_.skip()) + opcodes_.put(memo_.skip()));
    }
    recorder_.add_bytes(opcodes_.bytes_as_text(size, content) + opcodes_.tuple(2) + 1 + opcodes_.put(memo_.skip()) +
                        opcodes_.put(memo_.skip()));
  }
}

void Walker::save_buffer(nb::handle value, bool transient) {
  const std::optional<std::uint64_t> bytes = opcodes_.buffer(value.ptr());
  if (!bytes) {
    return fail(value, {Code::unpicklable, "a PickleBuffer needs protocol 5 and a live, contiguous buffer",
                        "pass protocol=5, or ship bytes(buffer)"});
  }
  recorder_.add_bytes(*bytes);
  memoize(value, transient);
}

bool Walker::save_container(nb::handle value, Way way) {
  PyObject* object = value.ptr();
  const bool is_dict = PyDict_CheckExact(object);
  const bool is_set = PyAnySet_CheckExact(object) && opcodes_.protocol() >= 4;
  if (!is_dict && !is_set && !PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return false;
  if (is_dict && module_dicts_by_name_) {
    if (const std::string module = module_named_by(value); !module.empty()) {
      recorder_.add_bytes(module.size() + std::string_view("c\n__dict__\n").size());
      return true;
    }
  }

  const std::size_t size = nb::len(value);
  const bool immutable = PyTuple_CheckExact(object) || PyFrozenSet_CheckExact(object);
  if (PyTuple_CheckExact(object)) {
    recorder_.add_bytes(opcodes_.tuple(size));
    if (size == 0) return true;
  } else if (immutable) {
    recorder_.add_bytes(2);
  } else {
    recorder_.add_bytes(is_set ? opcodes_.set(size) : opcodes_.empty_container() + opcodes_.batches(size));
    memoize(value, way.transient);
  }
  if (way.scope == nullptr && way.attributes == nullptr) recorder_.add_items(size);
  if (sweep_ && sweep_->saw_change_in(value)) report(mutation(), {});
  if (size == 0 && !immutable) return true;
  if (!open(value, immutable || is_set ? 1 : 2, {immutable, way.transient})) return true;

  if (is_dict) {
    tasks_.emplace_back(Entries{nb::borrow(value), way, static_cast<Py_ssize_t>(size)});
    return true;
  }
  const nb::object items = is_set ? nb::steal(PySequence_List(object)) : nb::borrow(value);
  if (!items.is_valid()) throw nb::python_error();
  way.hashed = is_set || (way.hashed && immutable);
  tasks_.emplace_back(Items{nb::borrow(value), items, way, false, static_cast<Py_ssize_t>(size), form_of_items()});
  return true;
}

// Of the container that has just been opened. A set, or a dict's view, is also reduced to a list in a tuple.
core::Element::Form Walker::form_of_items() const {
  constexpr std::ptrdiff_t kListTupleAndSet = 3;
  const auto end = open_.rbegin() + std::min(kListTupleAndSet, std::ssize(open_));
  for (auto each = open_.rbegin(); each != end && each->steps == open_.back().steps; ++each) {
    PyObject* object = each->object.ptr();
    if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) continue;
    if (PyAnySet_Check(object) || PyDictViewSet_Check(object) || PyDictValues_Check(object)) {
      return core::Element::Form::position;
    }
  }
  return core::Element::Form::index;
}

void Walker::report_mutation() {
  report(mutation(), {});
  tasks_.pop_back();
}

bool Walker::may_sweep(Py_ssize_t left, Way way) const {
  return left >= kWorthSweeping && sweep_ && way.scope == nullptr && way.attributes == nullptr &&
         open_.back().depth < kDepthThatIsAlwaysFine;
}

std::uint64_t Walker::depth_left() const {
  constexpr std::uint64_t kMostDepth = 40;  // A sweep recurses.
  return std::min(kMostDepth, kDepthThatIsAlwaysFine - open_.back().depth);
}

// These two return true if they have stopped for no element's sake.
bool Walker::sweep(Items& items) {
  constexpr Py_ssize_t kAhead = 8;
  PyObject* sequence = items.items.ptr();
  PyObject* set = items.container.is(items.items) ? nullptr : items.container.ptr();
  const Py_ssize_t size = Py_SIZE(sequence);
  const Py_ssize_t end = std::min(size, items.next + kMostSwept);
  if (!may_sweep(end - items.next, items.way)) return false;
  Py_ssize_t next = items.next;
  const auto has_changed = [&] { return set != nullptr ? PySet_GET_SIZE(set) != size : Py_SIZE(sequence) != size; };
  sweep_->run({depth_left(), set != nullptr ? 2 : 1, items.way.hashed}, [&, pairs = items.pairs] {
    for (; next < end && !has_changed(); ++next) {
      if (sweep_->has_repeats()) {
        PyObject* const* all = PySequence_Fast_ITEMS(sequence);
        next += sweep_->take_repeats({all + next, all + end});
        if (next == end) return;
      }
      prefetch_item(sequence, next + kAhead);
      PyObject* item = PySequence_Fast_GET_ITEM(sequence, next);
      if (!(pairs ? sweep_->take(PyTuple_GET_ITEM(item, 0), PyTuple_GET_ITEM(item, 1), size) : sweep_->take(item))) {
        return;
      }
    }
  });
  work_ += static_cast<std::uint64_t>(next - std::exchange(items.next, next));
  return next == end || (set != nullptr && PySet_CheckExact(set) && has_changed());
}

bool Walker::sweep(Entries& entries) {
  PyObject* dict = entries.dict.ptr();
  const Py_ssize_t end = std::min(entries.size, entries.position + kMostSwept);
  if (!may_sweep(end - entries.position, entries.way)) return false;
  const auto has_changed = [&] { return PyDict_GET_SIZE(dict) != entries.size; };
  // An ordered dict holds each key a second time, in its list.
  sweep_->run({depth_left(), PyDict_CheckExact(dict) ? 1 : 2, false}, [&] {
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t cursor = entries.cursor; entries.position < end && !has_changed(); ++entries.position, ++work_) {
      if (PyDict_Next(dict, &cursor, &key, &value) == 0 || !sweep_->take(key, value, entries.size)) return;
      entries.cursor = cursor;
    }
  });
  return entries.position == end || has_changed();
}

void Walker::step(Items& items) {
  PyObject* container = items.container.ptr();
  if (items.next > items.size + kMostGrowth ||
      (PySet_CheckExact(container) && PySet_GET_SIZE(container) != items.size)) {
    return report_mutation();
  }
  if (sweep(items)) return;
  if (items.next >= PySequence_Fast_GET_SIZE(items.items.ptr())) return tasks_.pop_back();
  const Py_ssize_t position = items.next++;
  Way way = items.way;
  way.transient = way.transient && is_transient(PySequence_Fast_GET_ITEM(items.items.ptr(), position));
  const nb::object item = nb::borrow(PySequence_Fast_GET_ITEM(items.items.ptr(), position));
  if (items.pairs) return save_entry(nb::object(item[0]), nb::object(item[1]), position, items.size, way);

  if (way.attributes != nullptr && is_dict_and_slots(items.items)) return save(item, way);
  way = {.scope = way.scope, .hashed = way.hashed, .transient = way.transient};
  if (way.scope != nullptr) return save_named(item, way);
  enter(core::Element{.position = static_cast<std::uint64_t>(position), .form = items.form}, item);
  save(item, way);
}

void Walker::step(Entries& entries) {
  PyObject* dict = entries.dict.ptr();
  if (PyDict_GET_SIZE(dict) != entries.size || entries.position > entries.size + kMostGrowth) return report_mutation();
  if (sweep(entries)) return;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  if (PyDict_Next(dict, &entries.cursor, &key, &value) == 0) return tasks_.pop_back();
  Way way = entries.way;
  way.transient = way.transient && is_transient(value);
  save_entry(nb::borrow(key), nb::borrow(value), entries.position++, entries.size, way);
}

bool Walker::save_attribute(nb::handle key, nb::handle value, Way way) {
  if (way.attributes == nullptr || !PyUnicode_CheckExact(key.ptr())) return false;
  Kind& kind = *way.attributes;
  const Kind::Attribute attribute = kind.attribute(key, way.opened);
  if (attribute.edge == nullptr) return false;

  const bool opened = attribute.opened && (PyDict_CheckExact(value.ptr()) || PyODict_CheckExact(value.ptr()));
  if (!opened) enter(*attribute.edge, value);
  if (!save_again(key, {})) save_leaf(key);
  save(value, opened ? Way{nullptr, &kind, true} : Way{.transient = way.transient});
  return true;
}

// `way` is that of the dict, except that `transient` is said of the value.
void Walker::save_entry(nb::handle key, nb::handle value, Py_ssize_t position, Py_ssize_t size, Way way) {
  if (save_attribute(key, value, way)) return;
  if (way.scope != nullptr && way.attributes == nullptr && PyUnicode_CheckExact(key.ptr())) {
    save(key, {.scope = way.scope, .hashed = way.hashed});
    return save_named(value, {.scope = way.scope, .transient = way.transient});
  }

  if (key_texts_.size() <= recorder_.depth()) key_texts_.resize(recorder_.depth() + 1);
  std::string& room = key_texts_[recorder_.depth()];
  std::string_view text = short_text(key, room);
  KeyRole role = Labels::role_of(text, size);
  if (!PyUnicode_CheckExact(key.ptr()) && PyDict_GET_SIZE(key_names_.ptr()) > 0) {
    const nb::handle name = find_by_id(key_names_, key);
    if (name.is_valid()) text = short_text(name, room);
    if (core::looks_like_name(text)) role = KeyRole::parameter;
  }
  if (role == KeyRole::field) {
    enter(labels_.field(text), value);
  } else {
    // The memo keeps the key, and so its text, alive.
    core::Element element = entry_at(static_cast<std::uint64_t>(position), key, text);
    element.own_row = role == KeyRole::parameter;
    enter(element, value);
    std::get<Leave>(tasks_.back()).value = key;
  }
  tasks_.emplace_back(Save{nb::borrow(value), {.transient = way.transient}, true});
  save(key, {.hashed = true});
}

}  // namespace shipscan::python
