#include "sweep.hpp"

#include <utility>

namespace shipscan::python {
namespace {

constexpr int kDeepestNesting = 7;
static_assert(3UL * (kDeepestNesting + 1) <= Sweep::kMostDepth, "an instance and its dict count for 3");

constexpr std::uint64_t kBig = core::SizeTree::kBigElementBytes;

}  // namespace

template <typename Measure>
bool Sweep::all_or_nothing(Measure measure) {
  const Memo::Mark mark = memo_.mark();
  costs_.clear();
  passed_over_.clear();
  bytes_ = 0;
  first_index_ = mark.next_index;
  if (!measure()) {
    memo_.rewind(mark);
    return false;
  }
  for (PyObject* object : passed_over_) memo_.pass_over(object);
  for (const auto& [node, bytes, items] : costs_) {
    if (node->tally.values++ == 0) unrecorded_.push_back(node);
    node->tally.bytes += bytes;
    node->tally.items += items;
  }
  return true;
}

void Sweep::flush() {
  for (Node* node : unrecorded_) recorder_.add(node->row, std::exchange(node->tally, {}));
  unrecorded_.clear();
  // The next run may be inside another element, which must hear of its own types.
  for (Node* node : typed_) node->type = nullptr;
  typed_.clear();
}

Sweep::Node& Sweep::node_for(core::RowId row) { return nodes_.try_emplace(row, Node{row}).first->second; }

Sweep::Node* Sweep::node_below(const Node& parent, const core::Edge& edge, PyObject* value) {
  const Kind* kind = labels_.known_kind(value);
  if (kind == nullptr || PyCell_Check(value)) return nullptr;
  const core::RowId row = recorder_.row_below(parent.row, edge, *kind->label);
  return row != parent.row ? &node_for(row) : nullptr;
}

bool Sweep::retype(Node& node, PyObject* value) {
  Kind* kind = labels_.known_kind(value);
  if (kind == nullptr || PyCell_Check(value)) return false;
  recorder_.set_type(node.row, *kind->label);
  if (node.type == nullptr) typed_.push_back(&node);
  node.type = Py_TYPE(value);
  node.kind = kind;
  node.class_bytes = 0;
  return true;
}

inline void Sweep::memoize(PyObject* value, Cost& cost) {
  cost.bytes += opcodes_.put(memo_.next_index());
  if (Py_REFCNT(value) > 1) {
    memo_.add(value, cost.node->row);
  } else {
    memo_.skip();
    passed_over_.push_back(value);
  }
}

// NOLINTBEGIN(misc-no-recursion): kDeepestNesting bounds it

[[gnu::always_inline]] inline bool Sweep::visit(Node& node, PyObject* value, std::uint64_t key_bytes, int depth) {
  if (Py_TYPE(value) != node.type && !retype(node, value)) return false;
  std::uint64_t bytes = key_bytes;
  std::uint64_t items = 0;
  if (Opcodes::is_atom(value)) {
    bytes += opcodes_.atom(value);
  } else {
    Cost cost{&node};
    if (!measure_object(value, cost, depth)) return false;
    bytes += cost.bytes;
    items = cost.items;
  }
  Cost& recorded = costs_.emplace_back();
  recorded.node = &node;
  recorded.bytes = bytes;
  recorded.items = items;
  return (bytes_ += bytes) < kBig;
}

[[gnu::always_inline]] inline bool Sweep::visit_element(Node& parent, PyObject* item, int depth) {
  if (parent.elements == nullptr) parent.elements = node_below(parent, labels_.element(), item);
  return parent.elements != nullptr && visit(*parent.elements, item, 0, depth);
}

// `holder` is set if the keys are attributes of that class.
bool Sweep::visit_entry(Node& parent, PyObject* key, PyObject* value, Py_ssize_t dict_size, Kind* holder, Link* link,
                        int depth) {
  const core::Edge* edge = &labels_.element();
  if (holder != nullptr) {
    const Kind::Attribute* attribute = holder->attributes.find(reinterpret_cast<std::uintptr_t>(key));
    if (attribute == nullptr || attribute->edge == nullptr || attribute->opened) return false;
    edge = attribute->edge;
  } else if (dict_size <= Labels::kMostNamedKeys) {
    const std::string_view text = short_text(key, key_text_);
    const KeyRole role = Labels::role_of(text, dict_size);
    if (role == KeyRole::parameter) return false;
    if (role == KeyRole::field) edge = &labels_.field(text);
  }
  Cost cost{node_below(parent, *edge, value)};
  if (cost.node == nullptr || !measure_key(key, cost)) return false;
  const Memo::Entry* entry = link != nullptr && is_shared_everywhere(key) ? memo_.find(key) : nullptr;
  if (entry != nullptr && entry->index < first_index_) *link = {key, holder, cost.bytes, cost.node};
  return visit(*cost.node, value, cost.bytes, depth);
}

bool Sweep::measure_key(PyObject* key, Cost& cost) {
  if (!Opcodes::is_atom(key)) {
    return (PyUnicode_CheckExact(key) || PyBytes_CheckExact(key)) && measure_object(key, cost, kDeepestNesting);
  }
  cost.bytes += opcodes_.atom(key);
  return true;
}

bool Sweep::measure_object(PyObject* value, Cost& cost, int depth) {
  if (Py_REFCNT(value) > 1) {
    if (const Memo::Entry* entry = memo_.find(value)) return measure_again(*entry, cost);
    if (memo_.was_passed_over(value)) return false;
  }
  if (PyUnicode_CheckExact(value)) {
    if (std::cmp_greater_equal(PyUnicode_GET_LENGTH(value), kBig)) return false;
    cost.bytes += opcodes_.text(value);
  } else if (PyBytes_CheckExact(value) && opcodes_.protocol() >= 3) {
    cost.bytes += Opcodes::bytes(static_cast<std::uint64_t>(PyBytes_GET_SIZE(value)));
  } else if (depth >= kDeepestNesting) {
    return false;
  } else if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
    return measure_sequence(value, cost, depth + 1);
  } else {
    return PyDict_CheckExact(value) ? measure_dict(value, nullptr, cost, depth + 1)
                                    : measure_instance(value, cost, depth + 1);
  }
  memoize(value, cost);
  return true;
}

bool Sweep::measure_again(const Memo::Entry& entry, Cost& cost) {
  if (entry.prepaid || (hashed_ && entry.unfinished)) return false;
  cost.bytes += opcodes_.get(entry.index);
  if (!is_shared_everywhere(entry.object.ptr()) && cost.node->shared_with != entry.row) {
    recorder_.share(entry.row, cost.node->row);
    cost.node->shared_with = entry.row;
  }
  return true;
}

bool Sweep::measure_sequence(PyObject* sequence, Cost& cost, int depth) {
  const bool list = PyList_CheckExact(sequence);
  cost.items = static_cast<std::uint64_t>(PySequence_Fast_GET_SIZE(sequence));
  cost.bytes += list ? opcodes_.empty_container() + opcodes_.batches(cost.items) : opcodes_.tuple(cost.items);
  if (list) memoize(sequence, cost);
  PyObject* const* items = PySequence_Fast_ITEMS(sequence);
  for (std::uint64_t i = 0, count = cost.items; i < count; ++i) {
    if (!visit_element(*cost.node, items[i], depth)) return false;
  }
  if (list || cost.items == 0) return true;
  if (Py_REFCNT(sequence) > 1 && memo_.find(sequence) != nullptr) return false;  // It came up among its own parts.
  memoize(sequence, cost);
  return true;
}

bool Sweep::measure_dict(PyObject* dict, Kind* holder, Cost& cost, int depth) {
  constexpr Py_ssize_t kMostLinks = 64;  // No more than a dict may have for its keys to be fields.
  if (module_dicts_by_name_ && !module_named_by(dict).empty()) return false;
  const Py_ssize_t size = PyDict_GET_SIZE(dict);
  if (holder == nullptr) cost.items = static_cast<std::uint64_t>(size);
  cost.bytes += opcodes_.empty_container() + opcodes_.batches(static_cast<std::uint64_t>(size));
  memoize(dict, cost);

  Node& node = *cost.node;
  const bool linked = size <= kMostLinks;
  if (linked && node.links.empty()) node.links.resize(kMostLinks);
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  Py_ssize_t cursor = 0;
  for (Py_ssize_t position = 0; position < size && PyDict_Next(dict, &cursor, &key, &value) != 0; ++position) {
    Link* link = linked ? &node.links[static_cast<std::size_t>(position)] : nullptr;
    const bool as_before = link != nullptr && link->key == key && link->holder == holder;
    if (!(as_before ? visit(*link->node, value, link->key_bytes, depth)
                    : visit_entry(node, key, value, size, holder, link, depth))) {
      return false;
    }
  }
  return true;
}

bool Sweep::measure_instance(PyObject* instance, Cost& cost, int depth) {
  Node& node = *cost.node;
  Kind& kind = *node.kind;
  if (!kind.plain) return false;
  if (node.class_bytes == 0) {
    const Memo::Entry* entry = memo_.find(reinterpret_cast<PyObject*>(node.type));
    if (entry == nullptr) return false;
    node.class_bytes = opcodes_.get(entry->index);
  }
  PyObject* state = PyObject_GenericGetDict(instance, nullptr);
  if (state == nullptr) throw nb::python_error();
  Py_DECREF(state);  // The instance keeps it.
  if (!PyDict_CheckExact(state) || Py_REFCNT(state) > 1) return false;
  const bool has_state = PyDict_GET_SIZE(state) > 0;
  cost.bytes += node.class_bytes + Opcodes::plain_instance(has_state);
  memoize(instance, cost);
  return !has_state || measure_dict(state, &kind, cost, depth);
}

// NOLINTEND(misc-no-recursion)

bool Sweep::take(PyObject* item, bool hashed) {
  hashed_ = hashed;
  return all_or_nothing([&] { return visit_element(*container_, item, 0); });
}

bool Sweep::take(PyObject* key, PyObject* value, Py_ssize_t dict_size) {
  hashed_ = false;
  return all_or_nothing([&] { return visit_entry(*container_, key, value, dict_size, nullptr, nullptr, 0); });
}

}  // namespace shipscan::python
