// Most large containers hold small trees of numbers, strings, tuples, lists, dicts and plain instances. A sweep
// measures those with no task, no path and no call into Python, and tells the Recorder of them all at once. It leaves
// any element that is at all unusual to the Walker, so the report is the same with it as without.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/recorder.hpp"
#include "labels.hpp"
#include "memo.hpp"
#include "opcodes.hpp"

namespace shipscan::python {

class Sweep {
 public:
  /// How much of the pickler's recursion an element can take.
  static constexpr std::uint64_t kMostDepth = 24;

  Sweep(core::Recorder& recorder, const Opcodes& opcodes, Memo& memo, Labels& labels, bool module_dicts_by_name)
      : recorder_(recorder),
        opcodes_(opcodes),
        memo_(memo),
        labels_(labels),
        module_dicts_by_name_(module_dicts_by_name) {}

  /// Calls `take_some`, which calls the two below for elements of the Recorder's current value, and records those.
  template <typename TakeSome>
  void run(TakeSome take_some) {
    const NoCollection no_collection;
    container_ = &node_for(recorder_.row());
    take_some();
    flush();
  }

  /// Each takes the whole element, or nothing.
  [[nodiscard]] bool take(PyObject* item, bool hashed);
  [[nodiscard]] bool take(PyObject* key, PyObject* value, Py_ssize_t dict_size);

 private:
  // A sweep holds borrowed references, so no finalizer may run.
  struct NoCollection {
    NoCollection() = default;
    NoCollection(const NoCollection&) = delete;
    NoCollection& operator=(const NoCollection&) = delete;
    ~NoCollection() {
      if (was_enabled) PyGC_Enable();
    }
    bool was_enabled = PyGC_Disable() != 0;
  };

  struct Node;

  /// Where the entry at one position of a dict led last time. Its key is in the memo for good.
  struct Link {
    PyObject* key = nullptr;
    const Kind* holder = nullptr;
    std::uint64_t key_bytes = 0;
    Node* node = nullptr;
  };

  /// A row, with what has been summed up for it.
  struct Node {
    core::RowId row = 0;
    core::Tally tally{};
    PyTypeObject* type = nullptr;  // Of its latest value,
    Kind* kind = nullptr;
    std::uint64_t class_bytes = 0;  // and what fetching that class costs, once it is known.
    Node* elements = nullptr;
    std::vector<Link> links{};
    core::RowId shared_with = core::SizeTree::kRoot;
  };

  /// One value of the element in progress, without the values in it.
  struct Cost {
    Node* node;
    std::uint64_t bytes = 0;
    std::uint64_t items = 0;
  };

  template <typename Measure>
  bool all_or_nothing(Measure measure);
  void flush();

  Node& node_for(core::RowId row);
  Node* node_below(const Node& parent, const core::Edge& edge, PyObject* value);
  bool retype(Node& node, PyObject* value);

  bool visit(Node& node, PyObject* value, std::uint64_t key_bytes, int depth);
  bool visit_element(Node& parent, PyObject* item, int depth);
  bool visit_entry(Node& parent, PyObject* key, PyObject* value, Py_ssize_t dict_size, Kind* holder, Link* link,
                   int depth);
  bool measure_key(PyObject* key, Cost& cost);
  bool measure_object(PyObject* value, Cost& cost, int depth);
  bool measure_again(const Memo::Entry& entry, Cost& cost);
  bool measure_sequence(PyObject* sequence, Cost& cost, int depth);
  bool measure_dict(PyObject* dict, Kind* holder, Cost& cost, int depth);
  bool measure_instance(PyObject* instance, Cost& cost, int depth);
  void memoize(PyObject* value, Cost& cost);

  core::Recorder& recorder_;
  const Opcodes& opcodes_;
  Memo& memo_;
  Labels& labels_;
  bool module_dicts_by_name_;

  std::unordered_map<core::RowId, Node> nodes_;
  std::vector<Node*> unrecorded_;
  std::vector<Node*> typed_;
  Node* container_ = nullptr;

  // Of the element in progress.
  std::vector<Cost> costs_;
  std::vector<PyObject*> passed_over_;
  std::uint64_t bytes_ = 0;
  std::uint64_t first_index_ = 0;
  bool hashed_ = false;
  std::string key_text_;
};

}  // namespace shipscan::python
