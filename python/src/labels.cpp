#include "labels.hpp"

#include <utility>

#include "core/path.hpp"
#include "names.hpp"

namespace shipscan::python {

Kind::Attribute Kind::attribute(nb::handle name, bool opened) {
  const auto address = reinterpret_cast<std::uintptr_t>(name.ptr());
  if (const Attribute* known = attributes.find(address); known != nullptr && !opened) return *known;
  const auto answer = nb::borrow<nb::tuple>(source.attr(names().attribute)(name, opened));
  Attribute found{nb::borrow(name), nb::cast<const core::Edge*>(answer[0]), nb::cast<bool>(answer[1])};
  if (!opened) attributes.add(address, found);
  return found;
}

Labels::Labels(nb::handle guide) : guide_(guide), permanent_kinds_(guide.attr(names().permanent_kinds)) {}

Kind& Labels::kind_of(nb::handle value) {
  if (Kind* known = known_kind(value.ptr())) return *known;
  const nb::object type = nb::borrow(value.type());
  const nb::handle permanent = find_by_id(permanent_kinds_, type);
  const nb::object source = permanent.is_valid() ? nb::borrow(permanent) : guide_.attr(names().kind_of)(type);
  Kind& kind = kinds_.emplace_front(Kind{source, nb::cast<const core::Type*>(source.attr(names().label))});
  return *by_type_.add(reinterpret_cast<std::uintptr_t>(type.ptr()), &kind);
}

KeyRole Labels::role_of(std::string_view key, Py_ssize_t dict_size) {
  constexpr Py_ssize_t kFewKeys = 64;
  const bool dotted = dict_size <= kMostNamedKeys && key.find('.') != std::string_view::npos;
  if ((dict_size > kFewKeys && !dotted) || !core::looks_like_name(key)) return KeyRole::data;
  return dotted ? KeyRole::parameter : KeyRole::field;
}

const core::Edge& Labels::field(std::string_view key) {
  const auto known = fields_.find(key);
  if (known != fields_.end()) return known->second;
  return fields_.emplace(key, core::Edge{core::element_segment(0, key)}).first->second;
}

nb::handle find_by_id(nb::handle dict, nb::handle object) {
  if (PyDict_GET_SIZE(dict.ptr()) == 0) return {};
  return PyDict_GetItem(dict.ptr(), nb::int_(reinterpret_cast<std::uintptr_t>(object.ptr())).ptr());
}

std::string_view short_text(nb::handle value, std::string& room) {
  PyObject* object = value.ptr();
  if (!PyUnicode_CheckExact(object) || std::cmp_greater(PyUnicode_GET_LENGTH(object), core::kLongestName)) return {};
  if (PyUnicode_IS_ASCII(object)) {
    return {static_cast<const char*>(PyUnicode_DATA(object)), static_cast<std::size_t>(PyUnicode_GET_LENGTH(object))};
  }
  return room = utf8_of(value);
}

core::Element entry_at(std::uint64_t position, nb::handle key, std::string_view text) {
  using Form = core::Element::Form;
  if (key.is_none()) return {.position = position, .key = "None", .form = Form::constant};
  if (PyBool_Check(key.ptr())) {
    return {.position = position, .key = key.ptr() == Py_True ? "True" : "False", .form = Form::constant};
  }
  if (PyLong_CheckExact(key.ptr())) {
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongAndOverflow(key.ptr(), &overflow);
    if (overflow == 0 && core::is_small_number(number)) {
      return {.position = position, .form = Form::number, .number = static_cast<std::int32_t>(number)};
    }
  }
  return {.position = position, .key = text, .form = Form::position};
}

// PyUnicode_AsUTF8 would leave its result in the string for good.
std::string utf8_of(nb::handle text) {
  const auto bytes = nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "replace"));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

nb::str text_of(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

std::string module_named_by(nb::handle dict) {
  const nb::handle name = PyDict_GetItemString(dict.ptr(), "__name__");
  if (!name.is_valid() || !PyUnicode_CheckExact(name.ptr())) return {};
  PyObject* module = PyDict_GetItem(PyImport_GetModuleDict(), name.ptr());
  return module != nullptr && PyModule_Check(module) && PyModule_GetDict(module) == dict.ptr() ? utf8_of(name) : "";
}

bool is_shared_everywhere(PyObject* object) {
  constexpr Py_ssize_t kWorthNaming = 1024;
  return PyType_Check(object) || (PyUnicode_CheckExact(object) && PyUnicode_GET_LENGTH(object) < kWorthNaming);
}

}  // namespace shipscan::python
