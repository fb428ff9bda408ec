// Walks a Python object in the pickler's order and feeds a Recorder. It knows the built-in types and the memo; for any
// other object it asks the package's Guide for the steps that the real serializer takes (see _pickling/guide.py).
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "core/recorder.hpp"
#include "expansion.hpp"
#include "forms.hpp"
#include "labels.hpp"
#include "memo.hpp"
#include "opcodes.hpp"
#include "sweep.hpp"
#include "trails.hpp"

namespace shipscan::python {

namespace nb = nanobind;

/// Stands for a `bytes` that a reducer would have made. `content`, if not None, is a buffer with the same bytes.
struct Blob {
  std::uint64_t size;
  nb::object content;
};

class Walker {
 public:
  /// With `sweeping`, it also learns forms, and walk() may throw MetAgain. `trails` may be null.
  Walker(nb::handle guide, core::Recorder& recorder, bool sweeping, Trails* trails);

  void walk(nb::handle root);

  /// Everything that was saved, if it has not been sweeping.
  [[nodiscard]] nb::list objects() const { return memo_.objects(); }

 private:
  static constexpr std::uint64_t kDepthThatIsAlwaysFine = 100;

  /// How a value is reached.
  struct Way {
    const Scope* scope = nullptr;  // Set while inside a reduction's own containers.
    Kind* attributes = nullptr;    // Set for a dict whose keys are attributes of this class.
    bool opened = false;           // ... and that is itself an attribute.
    bool hashed = false;           // The loader will hash it, as a key or a set's member.
    bool transient = false;        // It is a reducer's temporary that cannot come up again, and needs no memo entry.
  };

  struct Failure {
    nb::object object;
    core::Problem problem;
    core::Place place;
  };

  struct Leave {
    nb::handle value;  // What was entered; or a dict's key, while that is being saved. Later tasks keep it alive.
  };
  struct Close {  // Ends the object that is on top of `open_`.
    bool memoize;
    bool transient;
  };
  struct Items {
    nb::object container;  // What may change while it is walked.
    nb::object items;      // A list or a tuple.
    Way way;
    bool pairs;
    Py_ssize_t size;
    core::Element::Form form = core::Element::Form::index;
    Py_ssize_t next = 0;
  };
  struct Entries {
    nb::object dict;
    Way way;
    Py_ssize_t size;
    Py_ssize_t cursor = 0;
    Py_ssize_t position = 0;
  };
  struct Steps {
    nb::object object;
    Expansion expansion;
    Kind* kind;
    bool hashed;  // A named tuple in a set: hashing it hashes its fields.
    Way pairs;    // Of an ordered dict whose keys are attributes.
    std::size_t next = 0;
  };
  struct Save {
    nb::object object;
    Way way;
    bool after_key = false;
  };
  using Task = std::variant<Leave, Close, Items, Entries, Steps, Save>;

  struct Open {
    nb::object object;
    std::size_t task;     // Where its Close lies.
    std::uint64_t depth;  // In the units of the pickler's recursion check.
    std::size_t steps;    // The Recorder's depth.
    bool too_deep = false;
  };

  // walker.cpp
  void run();
  void pass_on_interruptions();
  void step(Leave& leave);
  void step(Close& close);
  void step(Steps& steps);
  void step(Save& task);
  void enter(const core::Edge& edge, nb::handle value);
  void enter(const core::Element& element, nb::handle value);
  void save_named(nb::handle value, Way way);
  void save(nb::handle value, Way way);
  bool save_again(nb::handle value, Way way);
  void save_instance(nb::handle value, Way way);
  void save_plain(nb::handle value, Kind& kind);
  nb::object ask_guide(nb::handle value, Outcome outcome);
  void follow(nb::handle value, Kind& kind, Way way, Expansion expansion);
  void memoize(nb::handle value, bool transient = false);
  bool open(nb::handle value, std::uint64_t depth, Close close = {false, false});

  // problems.cpp. The culprit is the value at fault, or null for the one that was entered last.
  bool report(const core::Place& place, const core::Problem& problem, nb::handle culprit);  // False if it is left out.
  void report(const core::Problem& problem, nb::handle culprit);
  void fail(nb::handle value, const core::Problem& problem);
  [[nodiscard]] std::vector<Trails::Stop> stops_to(nb::handle culprit) const;

  // chains.cpp
  [[nodiscard]] std::size_t start_of_chain() const;
  void abandon_chain();

  // builtins.cpp
  [[nodiscard]] static bool is_transient(PyObject* part);
  bool save_leaf(nb::handle value, bool transient = false);
  void save_bytes(std::uint64_t size, std::string_view content);
  void note_leaf(std::uint64_t total_before);
  void save_buffer(nb::handle value, bool transient);
  bool save_container(nb::handle value, Way way);
  [[nodiscard]] core::Element::Form form_of_items() const;
  void step(Items& items);
  void step(Entries& entries);
  [[nodiscard]] bool may_sweep(Py_ssize_t left, Way way) const;
  [[nodiscard]] std::uint64_t depth_left() const;
  bool sweep(Items& items);
  bool sweep(Entries& entries);
  void save_entry(nb::handle key, nb::handle value, Py_ssize_t position, Py_ssize_t size, Way way);
  bool save_attribute(nb::handle key, nb::handle value, Way way);
  void report_mutation();

  nb::handle guide_;
  core::Recorder& recorder_;
  Trails* trails_;
  nb::handle root_;
  Opcodes opcodes_;
  nb::dict key_names_;
  nb::dict settled_;
  nb::object blamed_;
  nb::handle blob_class_ = nb::type<Blob>();
  bool module_dicts_by_name_;

  std::deque<Task> tasks_;  // A deque, so that a task stays in place while it pushes others.
  std::vector<Open> open_;
  std::optional<std::uint64_t> depth_limit_;

  Memo memo_;
  std::optional<std::uint64_t> text_codec_;  // Where the codec for bytes lies in the memo, before protocol 3.
  std::unordered_map<PyObject*, Failure> failures_;
  std::vector<nb::object> generated_;  // Kept, so that no new object gets the address of an item that was passed over.
  std::uint64_t unframed_bytes_ = 0;
  std::uint64_t unframed_values_ = 0;

  Labels labels_;
  std::deque<std::string> key_texts_;  // For each depth of the path, room for its key until that is left.
  std::optional<Forms> forms_;
  std::optional<Sweep> sweep_;
  std::uint64_t work_ = 0;  // Since signals were last checked for.
};

}  // namespace shipscan::python
