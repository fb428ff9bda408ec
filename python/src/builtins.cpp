// The part of Walker for the types that the pickler handles by itself, which no reducer can intercept.
#include <nanobind/stl/string.h>

#include <memory>

#include "core/path.hpp"
#include "walker.hpp"

namespace shipscan::python {
namespace {

// A reducer that keeps adding to the container it is in would never let the pickler finish.
constexpr Py_ssize_t kMostGrowth = 100'000;

// Empty unless it is a short ASCII string, whose bytes can be read in place.
std::string_view short_text(nb::handle value) {
  constexpr Py_ssize_t kLongest = 128;
  PyObject* object = value.ptr();
  if (!PyUnicode_CheckExact(object) || !PyUnicode_IS_ASCII(object) || PyUnicode_GET_LENGTH(object) > kLongest)
    return {};
  return {static_cast<const char*>(PyUnicode_DATA(object)), static_cast<std::size_t>(PyUnicode_GET_LENGTH(object))};
}

std::string_view content_of(const char* data, Py_ssize_t size) { return {data, static_cast<std::size_t>(size)}; }

bool is_dict_and_slots(nb::handle state) {
  if (!PyTuple_CheckExact(state.ptr()) || nb::len(state) != 2) return false;
  PyObject* first = PyTuple_GET_ITEM(state.ptr(), 0);
  return (first == Py_None || PyDict_CheckExact(first)) && PyDict_CheckExact(PyTuple_GET_ITEM(state.ptr(), 1));
}

// The name of the imported module whose namespace this dict is; empty if it is no such thing.
std::string_view module_named_by(nb::handle dict) {
  const nb::handle name = PyDict_GetItemString(dict.ptr(), "__name__");
  if (!name.is_valid() || short_text(name).empty()) return {};
  PyObject* module = PyDict_GetItem(PyImport_GetModuleDict(), name.ptr());
  return module != nullptr && PyModule_Check(module) && PyModule_GetDict(module) == dict.ptr() ? short_text(name) : "";
}

}  // namespace

bool Walker::save_leaf(nb::handle value) {
  PyObject* object = value.ptr();
  const std::uint64_t before = recorder_.total_bytes();
  if (PyUnicode_CheckExact(object)) {
    recorder_.add_bytes(opcodes_.text(object));
    memoize(value);
  } else if (PyBytes_CheckExact(object)) {
    const std::string_view content = content_of(PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object));
    save_bytes(value, content.size(), content);
  } else if (PyByteArray_CheckExact(object) && opcodes_.protocol() >= 5) {
    recorder_.add_bytes(9 + static_cast<std::uint64_t>(PyByteArray_GET_SIZE(object)));
    memoize(value);
  } else if (PyPickleBuffer_Check(object)) {
    save_buffer(value);
  } else if (nb::isinstance<Blob>(value)) {
    const auto& blob = nb::cast<const Blob&>(value);
    Py_buffer view{};
    const bool needed = opcodes_.protocol() < 3 && !blob.content.is_none();
    if (needed && PyObject_GetBuffer(blob.content.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
    const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, &PyBuffer_Release);
    save_bytes(value, blob.size, content_of(static_cast<const char*>(view.buf), view.len));
  } else {
    return false;
  }
  if (const std::uint64_t size = recorder_.total_bytes() - before; size >= Opcodes::kFrame) {
    unframed_bytes_ += size;
    ++unframed_values_;
  }
  return true;
}

void Walker::save_bytes(nb::handle value, std::uint64_t size, std::string_view content) {
  if (size > UINT32_MAX && opcodes_.protocol() < 4) {
    recorder_.report(
        {Code::unpicklable, "this protocol cannot hold more than 4 GiB in one piece", "use protocol 4 or 5"});
  }
  if (opcodes_.protocol() >= 3) {
    recorder_.add_bytes(opcodes_.bytes(size));
  } else {
    // _codecs.encode(text, "latin1"), whose function and second argument are written once.
    constexpr std::uint64_t kCodecNames = 27;
    if (text_codec_) {
      recorder_.add_bytes(2 * opcodes_.get(*text_codec_));
    } else {
      text_codec_ = next_index_;
      recorder_.add_bytes(kCodecNames + (2 * opcodes_.put(next_index_)));
      next_index_ += 2;
    }
    recorder_.add_bytes(opcodes_.bytes_as_text(size, content) + opcodes_.tuple(2) + 1 +
                        (2 * opcodes_.put(next_index_)));
    next_index_ += 2;
  }
  memoize(value);
}

void Walker::save_buffer(nb::handle value) {
  const Py_buffer* view = PyPickleBuffer_GetBuffer(value.ptr());
  if (view == nullptr) PyErr_Clear();
  if (view == nullptr || opcodes_.protocol() < 5 || PyBuffer_IsContiguous(view, 'A') == 0) {
    return fail(value, {Code::unpicklable, "a PickleBuffer needs protocol 5 and a live, contiguous buffer",
                        "pass protocol=5, or ship bytes(buffer)"});
  }
  const auto size = static_cast<std::uint64_t>(view->len);
  recorder_.add_bytes(view->readonly != 0 ? opcodes_.bytes(size) : 9 + size);
  memoize(value);
}

bool Walker::save_container(nb::handle value, Way way) {
  PyObject* object = value.ptr();
  const bool is_dict = PyDict_CheckExact(object);
  const bool is_set = PyAnySet_CheckExact(object) && opcodes_.protocol() >= 4;
  if (!is_dict && !is_set && !PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return false;
  if (const std::string_view module = is_dict && module_dicts_by_name_ ? module_named_by(value) : ""; !module.empty()) {
    recorder_.add_bytes(module.size() + std::string_view("c\n__dict__\n").size());
    return true;
  }

  const std::size_t size = nb::len(value);
  const bool immutable = PyTuple_CheckExact(object) || PyFrozenSet_CheckExact(object);
  if (PyTuple_CheckExact(object)) {
    recorder_.add_bytes(opcodes_.tuple(size));
    if (size == 0) return true;
  } else if (immutable) {
    recorder_.add_bytes(2);
  } else {
    recorder_.add_bytes(opcodes_.empty_container() + opcodes_.batches(size) + (is_set && size == 1 ? 1 : 0));
    memoize(value);
  }
  if (way.scope == nullptr && way.attributes == nullptr) recorder_.add_items(size);
  if (!open(value, immutable || is_set ? 1 : 2, immutable)) return true;

  if (is_dict) {
    tasks_.emplace_back(Entries{nb::borrow(value), way, static_cast<Py_ssize_t>(size)});
    return true;
  }
  const nb::object items = is_set ? nb::steal(PySequence_List(object)) : nb::borrow(value);
  if (!items.is_valid()) throw nb::python_error();
  way.hashed = is_set || (way.hashed && immutable);
  tasks_.emplace_back(Items{nb::borrow(value), items, way, false, static_cast<Py_ssize_t>(size)});
  return true;
}

void Walker::report_mutation() {
  recorder_.report({Code::reducer_raised, "this container changes while it is being serialized",
                    "its elements' __reduce__ or __getstate__, and other threads, must leave it alone"});
  tasks_.pop_back();
}

void Walker::step(Items& items) {
  PyObject* container = items.container.ptr();
  if (items.next > items.size + kMostGrowth ||
      (PySet_CheckExact(container) && PySet_GET_SIZE(container) != items.size)) {
    return report_mutation();
  }
  if (items.next >= PySequence_Fast_GET_SIZE(items.items.ptr())) return tasks_.pop_back();
  const Py_ssize_t position = items.next++;
  const nb::object item = nb::borrow(PySequence_Fast_GET_ITEM(items.items.ptr(), position));
  const Way way = items.way;
  if (items.pairs) return save_entry(nb::object(item[0]), nb::object(item[1]), position, items.size, way);

  if (way.attributes != nullptr && is_dict_and_slots(items.items)) return save(item, way);
  if (way.scope != nullptr) return save_named(item, {.scope = way.scope, .hashed = way.hashed});
  const core::Type& label = *kind_of(item).label;
  recorder_.enter_element(element_, label, {static_cast<std::uint64_t>(position)});
  recorder_.set_type(label);
  tasks_.emplace_back(Leave{});
  save(item, {.hashed = way.hashed});
}

void Walker::step(Entries& entries) {
  PyObject* dict = entries.dict.ptr();
  if (PyDict_GET_SIZE(dict) != entries.size || entries.position > entries.size + kMostGrowth) return report_mutation();
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  if (PyDict_Next(dict, &entries.cursor, &key, &value) == 0) return tasks_.pop_back();
  save_entry(nb::borrow(key), nb::borrow(value), entries.position++, entries.size, entries.way);
}

bool Walker::save_attribute(nb::handle key, nb::handle value, Way way) {
  if (way.attributes == nullptr || !PyUnicode_CheckExact(key.ptr())) return false;
  Kind& kind = *way.attributes;
  Kind::Attribute attribute{nb::borrow(key), nullptr, false};
  if (const auto known = kind.attributes.find(key.ptr()); known != kind.attributes.end() && !way.opened) {
    attribute = known->second;
  } else {
    const nb::object answer = kind.source.attr("attribute")(key, way.opened);
    attribute.edge = nb::cast<const core::Edge*>(answer[0]);
    attribute.opened = nb::cast<bool>(answer[1]);
    if (!way.opened) kind.attributes.emplace(key.ptr(), attribute);
  }
  if (attribute.edge == nullptr) return false;

  const bool opened = attribute.opened && PyDict_CheckExact(value.ptr());
  if (!opened) enter(*attribute.edge, value);
  if (!save_again(key, {})) save_leaf(key);
  save(value, opened ? Way{nullptr, &kind, true} : Way{});
  return true;
}

void Walker::save_entry(nb::handle key, nb::handle value, Py_ssize_t position, Py_ssize_t size, Way way) {
  // A small dict with keys like these is a record, whose entries fail one by one; a larger one is data.
  constexpr Py_ssize_t kFewKeys = 64;
  constexpr Py_ssize_t kMostParameters = 1024;
  if (save_attribute(key, value, way)) return;
  if (way.scope != nullptr && way.attributes == nullptr && PyUnicode_CheckExact(key.ptr())) {
    save(key, way);
    return save_named(value, {way.scope});
  }

  std::string_view text = short_text(key);
  bool parameter = size <= kMostParameters && text.find('.') != std::string_view::npos;
  if (!PyUnicode_CheckExact(key.ptr()) && PyDict_GET_SIZE(key_names_.ptr()) > 0) {
    const nb::handle name = PyDict_GetItem(key_names_.ptr(), nb::steal(PyLong_FromVoidPtr(key.ptr())).ptr());
    parameter = name.is_valid();
    if (parameter) text = short_text(name);
  }
  const bool own_row = (size <= kFewKeys || parameter) && core::looks_like_name(text);
  if (own_row && !parameter) {
    auto edge = key_edges_.find(text);
    if (edge == key_edges_.end()) edge = key_edges_.emplace(text, core::Edge{core::element_segment(0, text)}).first;
    enter(edge->second, value);
  } else {
    // The memo keeps the key, and so its text, alive.
    const core::Type& label = *kind_of(value).label;
    recorder_.enter_element(element_, label, {static_cast<std::uint64_t>(position), text, own_row});
    recorder_.set_type(label);
    tasks_.emplace_back(Leave{});
  }
  tasks_.emplace_back(Save{nb::borrow(value), {}});
  save(key, {.hashed = true});
}

}  // namespace shipscan::python
