// The types and edges that one walk hands to the Recorder.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <forward_list>
#include <map>
#include <string>
#include <string_view>

#include "core/address_table.hpp"
#include "core/labels.hpp"

namespace shipscan::python {

namespace nb = nanobind;

/// What is known of one class.
struct Kind {
  struct Attribute {
    nb::object name;
    const core::Edge* edge;  ///< Null if the name is not fit to be shown.
    bool opened;             ///< It holds a dict whose keys are attributes too.
  };

  nb::object source;  ///< The Guide's record, which keeps the class and the label alive.
  const core::Type* label = nullptr;
  bool plain = false;                          ///< Its instances are saved as their class and their __dict__.
  bool has_forms = false;                      ///< Forms has learnt how some of them reduce.
  core::AddressTable<Attribute> attributes{};  ///< By the address of the name.

  /// `name` is a string. With `opened`, it is a key in a dict of further attributes.
  [[nodiscard]] Attribute attribute(nb::handle name, bool opened = false);
};

/// What a string key of a dict is to the user.
enum class KeyRole : std::uint8_t {
  field,      ///< Of a small dict that serves as a record, whose entries fail one by one.
  parameter,  ///< A dotted name, which keeps a row even in a larger one.
  data,
};

class Labels {
 public:
  /// The keys of a larger dict are all data.
  static constexpr Py_ssize_t kMostNamedKeys = 1024;

  explicit Labels(nb::handle guide);

  [[nodiscard]] Kind& kind_of(nb::handle value);

  /// Null if it would have to ask the Guide.
  [[nodiscard]] Kind* known_kind(PyObject* value) {
    Kind* const* kind = by_type_.find(reinterpret_cast<std::uintptr_t>(Py_TYPE(value)));
    return kind != nullptr ? *kind : nullptr;
  }

  [[nodiscard]] static KeyRole role_of(std::string_view key, Py_ssize_t dict_size);
  [[nodiscard]] const core::Edge& field(std::string_view key);
  [[nodiscard]] const core::Edge& element() const { return element_; }
  [[nodiscard]] const core::Edge& hidden() const { return hidden_; }

 private:
  nb::handle guide_;
  nb::dict permanent_kinds_;
  std::forward_list<Kind> kinds_;
  core::AddressTable<Kind*> by_type_;
  std::map<std::string, core::Edge, std::less<>> fields_;
  core::Edge element_{"[*]"};
  core::Edge hidden_{""};
};

/// From a dict whose keys are id()s. Not valid if it has none for this object.
[[nodiscard]] nb::handle find_by_id(nb::handle dict, nb::handle object);

/// The UTF-8 of a string that is short enough to be a name; else empty. ASCII is read in place, and the rest in `room`.
[[nodiscard]] std::string_view short_text(nb::handle value, std::string& room);

/// A dict's entry, shown by its key if that may be. `text` is the key's short_text(), or a name given to it.
[[nodiscard]] core::Element entry_at(std::uint64_t position, nb::handle key, std::string_view text);

/// A copy, which leaves the string as it is. A lone surrogate becomes "?".
[[nodiscard]] std::string utf8_of(nb::handle text);

/// Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] nb::str text_of(const std::string& text);

/// The name of the imported module whose namespace this dict is; empty if it is no such thing.
[[nodiscard]] std::string module_named_by(nb::handle dict);

/// Classes and short strings have many holders as a matter of course.
[[nodiscard]] bool is_shared_everywhere(PyObject* object);

}  // namespace shipscan::python
