// Most large containers hold small trees of numbers, strings, built-in containers, plain instances and instances of a
// learnt form. A sweep measures those with no task, no path and no question to the Guide, and tells the Recorder of
// them all at once. It leaves any element that is at all unusual to the Walker, so the report is the same with it as
// without.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/address_table.hpp"
#include "core/recorder.hpp"
#include "forms.hpp"
#include "labels.hpp"
#include "memo.hpp"
#include "opcodes.hpp"

namespace shipscan::python {

class Sweep {
 public:
  /// What it shares with the Walker.
  struct Walk {
    core::Recorder& recorder;
    const Opcodes& opcodes;
    Memo& memo;
    Labels& labels;
    Forms& forms;
    nb::handle key_names;
    bool module_dicts_by_name;
  };

  /// Of the Recorder's current value.
  struct Container {
    std::uint64_t depth_left;  ///< How much of the pickler's recursion an element may take.
    Py_ssize_t references;     ///< How many it has to each item, or to each key.
    bool hashed;
  };

  explicit Sweep(const Walk& walk) : walk_(walk) {}

  /// Calls `take_some`, which calls the three below for the container's elements, and records those.
  template <typename TakeSome>
  void run(const Container& container, TakeSome take_some) {
    const Collector::Pause pause(collector_);
    start(container);
    take_some();
    flush();
  }

  /// Each takes the whole element, or nothing. A reducer may run, and change the container.
  [[nodiscard]] bool take(PyObject* item);
  [[nodiscard]] bool take(PyObject* key, PyObject* value, Py_ssize_t dict_size);

  /// Takes the leading items that this run has already found in the memo, such as an enum's members, and counts them.
  [[nodiscard]] Py_ssize_t take_repeats(std::span<PyObject* const> items);
  [[nodiscard]] bool has_repeats() const { return has_repeats_; }

  /// Whether a reducer has changed the size of this dict or set while a sweep was inside it.
  [[nodiscard]] bool saw_change_in(nb::handle container) const {
    return changed_.find(reinterpret_cast<std::uintptr_t>(container.ptr())) != nullptr;
  }

 private:
  // The cyclic garbage collector runs only while a reducer does. Finalizers could change what is being measured.
  class Collector {
   public:
    struct Pause {
      explicit Pause(Collector& paused) : collector(paused) { collector.pause(); }
      Pause(const Pause&) = delete;
      Pause& operator=(const Pause&) = delete;
      ~Pause() { collector.resume(); }
      Collector& collector;
    };

    void pause() { was_enabled_ = PyGC_Disable() != 0; }
    void resume() {
      if (std::exchange(was_enabled_, false)) PyGC_Enable();
    }

   private:
    bool was_enabled_ = false;
  };

  struct Node;

  /// Where the entry at one position of a dict led last time. Its key is in the memo for good.
  struct Link {
    PyObject* key = nullptr;
    const Kind* holder = nullptr;
    std::uint64_t key_bytes = 0;
    const core::Edge* edge = nullptr;
    Node* node = nullptr;
  };

  /// A row, with what has been summed up for it.
  struct Node {
    core::RowId row = 0;
    core::Tally tally{};
    PyTypeObject* type = nullptr;  // Of its latest value,
    Kind* kind = nullptr;
    std::uint64_t class_bytes = 0;  // and what fetching that class costs, once it is known.
    const std::string* detail = nullptr;
    const core::Edge* edge = nullptr;  // By which its latest value was reached,
    std::uint64_t holder = 0;          // and from which.
    Node* elements = nullptr;
    std::vector<Link> links{};
    std::vector<std::pair<const core::Edge*, Node*>> routes{};
    core::RowId shared_with = core::SizeTree::kRoot;
  };

  /// One value of the element in progress, without the values in it that have rows.
  struct Cost {
    Node* node;
    std::uint64_t serial;
    std::uint64_t bytes = 0;
    std::uint64_t items = 0;
    bool hidden = false;  // A library's internals are being measured, which add only their bytes.
  };
  struct Charge {
    std::uint64_t bytes;
    Node* node;
    std::uint32_t values;  // Neither is more than a small element can have.
    std::uint32_t items;
  };

  /// How a value is reached. The first two are as in the Walker's.
  struct Way {
    const Scope* scope = nullptr;
    Kind* attributes = nullptr;
    Py_ssize_t references = 1;  // Those of its holder, and the sweep's own.
    bool in_transient = false;  // Its holder is gone once the element has been taken.
  };

  enum class Holders : std::uint8_t { several, one, transient };

  struct Repeat {
    PyObject* object = nullptr;
    std::uint64_t run = 0;
    std::uint64_t bytes = 0;
  };

  // sweep.cpp
  void start(const Container& container);
  Repeat& repeat_for(PyObject* item);
  template <typename Measure>
  bool all_or_nothing(Measure measure);
  void undo(Memo::Mark mark);
  void tally(Node& node, const core::Tally& tally);
  void flush();

  // sweep_values.cpp
  Node& node_for(core::RowId row);
  Node* node_below(Node& parent, const core::Edge& edge, PyObject* value);
  bool retype(Node& node, PyObject* value);
  static bool arrive(Node& node, const core::Edge& edge, const Cost& holder);
  static Holders holders_of(PyObject* value, const Way& way);
  bool memoize(PyObject* value, const Way& way, Cost& cost);

  bool visit(Node& node, PyObject* value, const Way& way, std::uint64_t key_bytes = 0);
  bool charge(const Cost& cost, Py_ssize_t values = 1);
  Py_ssize_t charge_atoms(const Node& parent, PyObject* sequence);
  bool visit_item(PyObject* item);
  bool visit_element(Node& parent, PyObject* item, const Way& way);
  bool visit_entry(const Cost& dict, PyObject* key, PyObject* value, Py_ssize_t dict_size, const Way& keys, Link* link);
  bool measure(PyObject* value, const Way& way, Cost& cost);
  bool measure_object(PyObject* value, const Way& way, Cost& cost);
  bool measure_again(Memo::Entry& entry, const Way& way, Cost& cost);
  bool measure_parts(PyObject* value, const Way& way, Cost& cost);
  bool measure_buffer(PyObject* buffer, const Way& way, Cost& cost);
  bool measure_sequence(PyObject* sequence, const Way& way, Cost& cost);
  bool measure_set(PyObject* set, const Way& way, Cost& cost);
  bool measure_dict(PyObject* dict, const Way& way, Cost& cost);
  bool note_change_in(PyObject* container);
  bool measure_instance(PyObject* instance, const Way& way, Cost& cost);
  bool measure_plain(PyObject* instance, Kind& kind, const Way& way, Cost& cost);
  bool measure_reduction(PyObject* instance, Kind& kind, const Way& way, Cost& cost);
  bool measure_items(PyObject* list, bool pairs, Cost& cost);
  bool measure_named(PyObject* value, const Way& way, Cost& cost);

  Walk walk_;
  Collector collector_;
  std::unordered_map<core::RowId, Node> nodes_;
  core::AddressTable<nb::object> changed_;
  std::uint64_t serial_ = 0;

  // Of the run in progress.
  std::uint64_t run_ = 0;
  Container container_{};
  Cost whole_{nullptr, 0};
  std::vector<Node*> unrecorded_;
  std::vector<Node*> typed_;
  std::array<Repeat, 64> repeats_{};
  bool has_repeats_ = false;

  // Of the element in progress.
  std::vector<Charge> charges_;
  std::size_t charged_ = 0;
  std::vector<PyObject*> passed_over_;
  std::vector<PyObject*> prepaid_;
  std::vector<std::unique_ptr<Reduction>> reductions_;  // They are used again, for the room in their vectors.
  std::size_t reduced_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t first_index_ = 0;
  std::uint64_t depth_left_ = 0;
  bool hashed_ = false;
  std::string key_text_;
};

}  // namespace shipscan::python
