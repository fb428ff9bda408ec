// The part of Sweep that measures one element. Each function charges what its namesake in the Walker does.
#include <algorithm>
#include <utility>

#include "sweep.hpp"

namespace shipscan::python {
namespace {

constexpr std::uint64_t kBig = core::SizeTree::kBigElementBytes;
constexpr std::uint64_t kDepthOfALevel = 2;  // The most that the Walker counts.

}  // namespace

Sweep::Node& Sweep::node_for(core::RowId row) { return nodes_.try_emplace(row, Node{row}).first->second; }

Sweep::Node* Sweep::node_below(Node& parent, const core::Edge& edge, PyObject* value) {
  constexpr std::size_t kMostRoutes = 32;
  for (const auto& [known, node] : parent.routes) {
    if (known == &edge) return node;
  }
  const Kind* kind = walk_.labels.known_kind(value);
  if (kind == nullptr || PyCell_Check(value)) return nullptr;
  const core::RowId row = walk_.recorder.row_below(parent.row, edge, *kind->label);
  if (row == parent.row) return nullptr;
  if (parent.routes.size() < kMostRoutes) parent.routes.emplace_back(&edge, &node_for(row));
  return &node_for(row);
}

bool Sweep::retype(Node& node, PyObject* value) {
  Kind* kind = walk_.labels.known_kind(value);
  if (kind == nullptr || PyCell_Check(value)) return false;
  walk_.recorder.set_type(node.row, *kind->label);
  if (node.type == nullptr) typed_.push_back(&node);
  node.type = Py_TYPE(value);
  node.kind = kind;
  node.class_bytes = 0;
  return true;
}

// False for a second edge of one name from one holder, which the Recorder does not count.
inline bool Sweep::arrive(Node& node, const core::Edge& edge, const Cost& holder) {
  if (node.holder == holder.serial && node.edge != &edge) return false;
  node.holder = holder.serial;
  node.edge = &edge;
  return true;
}

inline Sweep::Holders Sweep::holders_of(PyObject* value, const Way& way) {
  if (Py_REFCNT(value) > way.references) return Holders::several;
  if (!way.in_transient) return Holders::one;
  return is_gone_with_its_holder(value) ? Holders::transient : Holders::several;
}

// False if it has come up among its own parts.
[[gnu::always_inline]] inline bool Sweep::memoize(PyObject* value, const Way& way, Cost& cost) {
  Memo& memo = walk_.memo;
  cost.bytes += walk_.opcodes.put(memo.next_index());
  const Holders holders = holders_of(value, way);
  if (holders == Holders::several) return memo.add_if_new(value, cost.node->row);
  memo.skip();
  if (holders == Holders::one) {
    memo.pass_over(value);
    passed_over_.push_back(value);
  }
  return true;
}

[[gnu::always_inline]] inline bool Sweep::charge(const Cost& cost, Py_ssize_t values) {
  if (charged_ == charges_.size()) charges_.resize((2 * charged_) + 1);
  Charge& charged = charges_[charged_++];
  charged.node = cost.node;
  charged.bytes = cost.bytes;
  charged.values = static_cast<std::uint32_t>(values);
  charged.items = static_cast<std::uint32_t>(cost.items);
  return (bytes_ += cost.bytes) < kBig;
}

// Charges as one the leading items that are atoms of the latest element's type, and counts them.
[[gnu::always_inline]] inline Py_ssize_t Sweep::charge_atoms(const Node& parent, PyObject* sequence) {
  PyObject* const* items = PySequence_Fast_ITEMS(sequence);
  const Py_ssize_t size = Py_SIZE(sequence);
  Node* node = parent.elements;
  if (node == nullptr || size == 0 || Py_TYPE(items[0]) != node->type || !Opcodes::is_atom(items[0])) return 0;
  Cost cost{node, 0};
  Py_ssize_t count = 0;
  for (; count < size && Py_TYPE(items[count]) == node->type; ++count) cost.bytes += walk_.opcodes.atom(items[count]);
  charge(cost, count);  // The holder's own charge comes later, and checks the sum.
  return count;
}

// NOLINTBEGIN(misc-no-recursion): `depth_left_` bounds it

[[gnu::always_inline]] inline bool Sweep::measure_object(PyObject* value, const Way& way, Cost& cost) {
  if (Py_REFCNT(value) > way.references) {
    if (Memo::Entry* entry = walk_.memo.find(value)) return measure_again(*entry, way, cost);
    if (walk_.memo.was_passed_over(value)) return false;
  }
  if (PyUnicode_CheckExact(value)) {
    if (std::cmp_greater_equal(PyUnicode_GET_LENGTH(value), kBig)) return false;
    cost.bytes += walk_.opcodes.text(value);
  } else if (PyBytes_CheckExact(value) && walk_.opcodes.protocol() >= 3) {
    cost.bytes += Opcodes::bytes(static_cast<std::uint64_t>(PyBytes_GET_SIZE(value)));
  } else {
    return measure_parts(value, way, cost);
  }
  return memoize(value, way, cost);
}

[[gnu::always_inline]] inline bool Sweep::measure(PyObject* value, const Way& way, Cost& cost) {
  if (!Opcodes::is_atom(value)) return measure_object(value, way, cost);
  cost.bytes += walk_.opcodes.atom(value);
  return true;
}

[[gnu::always_inline]] inline bool Sweep::visit(Node& node, PyObject* value, const Way& way, std::uint64_t key_bytes) {
  if (Py_TYPE(value) != node.type && !retype(node, value)) return false;
  if (Opcodes::is_atom(value)) return charge({&node, 0, key_bytes + walk_.opcodes.atom(value)});
  Cost cost{&node, ++serial_, key_bytes};
  return measure_object(value, way, cost) && charge(cost);
}

[[gnu::always_inline]] inline bool Sweep::visit_element(Node& parent, PyObject* item, const Way& way) {
  if (parent.elements == nullptr) parent.elements = node_below(parent, walk_.labels.element(), item);
  return parent.elements != nullptr && visit(*parent.elements, item, way);
}

bool Sweep::visit_item(PyObject* item) {
  return visit_element(*whole_.node, item, {.references = container_.references});
}

// `keys.attributes` is set if the keys are attributes of that class.
bool Sweep::visit_entry(const Cost& dict, PyObject* key, PyObject* value, Py_ssize_t dict_size, const Way& keys,
                        Link* link) {
  const core::Edge* edge = &walk_.labels.element();
  if (keys.attributes != nullptr) {
    const Kind::Attribute* attribute = keys.attributes->attributes.find(reinterpret_cast<std::uintptr_t>(key));
    if (attribute == nullptr || attribute->edge == nullptr || attribute->opened) return false;
    edge = attribute->edge;
  } else if (!PyUnicode_CheckExact(key)) {
    if (!Opcodes::is_atom(key) && PyDict_GET_SIZE(walk_.key_names.ptr()) > 0) return false;
  } else if (dict_size <= Labels::kMostNamedKeys) {
    const std::string_view text = short_text(key, key_text_);
    const KeyRole role = Labels::role_of(text, dict_size);
    if (role == KeyRole::parameter) return false;
    if (role == KeyRole::field) edge = &walk_.labels.field(text);
  }
  Node* node = node_below(*dict.node, *edge, value);
  if (node == nullptr || !arrive(*node, *edge, dict)) return false;
  if (Py_TYPE(value) != node->type && !retype(*node, value)) return false;

  const Memo::Entry* entry = link != nullptr && is_shared_everywhere(key) ? walk_.memo.find(key) : nullptr;
  if (entry != nullptr && entry->index < first_index_ && !entry->prepaid && PyUnicode_CheckExact(key)) {
    *link = {key, keys.attributes, walk_.opcodes.get(entry->index), edge, node};
  }
  const nb::object held = nb::borrow(value);  // The key's reducer could take it out.
  Cost cost{node, ++serial_};
  const bool was_hashed = std::exchange(hashed_, true);
  if (!measure(key, {.references = keys.references, .in_transient = keys.in_transient}, cost)) return false;
  hashed_ = was_hashed;
  return measure(value, {.references = 2, .in_transient = keys.in_transient}, cost) && charge(cost);
}

bool Sweep::measure_again(Memo::Entry& entry, const Way& way, Cost& cost) {
  PyObject* object = entry.object.ptr();
  if (entry.prepaid) {
    if (std::erase(prepaid_, object) == 0) return false;
    entry.prepaid = false;
    return true;
  }
  cost.bytes += walk_.opcodes.get(entry.index);
  if (is_shared_everywhere(object)) return true;
  // A sweep does not note which of its own instances are unfinished.
  if (hashed_ && (entry.unfinished || entry.index >= first_index_)) return false;
  if (way.scope == nullptr && !cost.hidden && cost.node->shared_with != entry.row) {
    walk_.recorder.share(entry.row, cost.node->row);
    cost.node->shared_with = entry.row;
  }
  return true;
}

bool Sweep::measure_parts(PyObject* value, const Way& way, Cost& cost) {
  if (depth_left_ < kDepthOfALevel || saw_change_in(value)) return false;
  depth_left_ -= kDepthOfALevel;
  const nb::object held = nb::borrow(value);  // A reducer could take it out of its holder.
  const Way within{way.scope, way.attributes, way.references + 1, way.in_transient};
  bool taken = false;
  if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
    taken = measure_sequence(value, within, cost);
  } else if (PyDict_CheckExact(value)) {
    taken = measure_dict(value, within, cost);
  } else if (PyAnySet_CheckExact(value)) {
    taken = walk_.opcodes.protocol() >= 4 && measure_set(value, within, cost);
  } else {
    taken = PyPickleBuffer_Check(value) ? measure_buffer(value, within, cost) : measure_instance(value, within, cost);
  }
  depth_left_ += kDepthOfALevel;
  return taken;
}

bool Sweep::measure_buffer(PyObject* buffer, const Way& way, Cost& cost) {
  const std::optional<std::uint64_t> bytes = walk_.opcodes.buffer(buffer);
  cost.bytes += bytes.value_or(0);
  return bytes && memoize(buffer, way, cost);
}

bool Sweep::measure_sequence(PyObject* sequence, const Way& way, Cost& cost) {
  const Opcodes& opcodes = walk_.opcodes;
  const bool list = PyList_CheckExact(sequence);
  const Py_ssize_t size = Py_SIZE(sequence);
  const auto count = static_cast<std::uint64_t>(size);
  cost.bytes += list ? opcodes.empty_container() + opcodes.batches(count) : opcodes.tuple(count);
  if (!list && size == 0) return true;
  if (way.scope == nullptr && !cost.hidden) cost.items += count;
  const Way items{.scope = way.scope,
                  .attributes = way.attributes != nullptr && is_dict_and_slots(sequence) ? way.attributes : nullptr,
                  .in_transient = holders_of(sequence, way) == Holders::transient};
  if (count >= kBig || (list && !memoize(sequence, way, cost))) return false;
  for (Py_ssize_t i = items.scope == nullptr ? charge_atoms(*cost.node, sequence) : 0; i < size; ++i) {
    PyObject* item = list ? PyList_GET_ITEM(sequence, i) : PyTuple_GET_ITEM(sequence, i);
    const bool taken = items.scope == nullptr        ? visit_element(*cost.node, item, items)
                       : items.attributes == nullptr ? measure_named(item, items, cost)
                                                     : measure(item, items, cost);
    if (!taken || Py_SIZE(sequence) != size) return false;
  }
  return list || memoize(sequence, way, cost);
}

bool Sweep::measure_set(PyObject* set, const Way& way, Cost& cost) {
  const bool frozen = PyFrozenSet_CheckExact(set);
  const Py_ssize_t size = PySet_GET_SIZE(set);
  const auto count = static_cast<std::uint64_t>(size);
  cost.bytes += frozen ? 2 : walk_.opcodes.set(count);
  if (way.scope == nullptr && !cost.hidden) cost.items += count;
  const Way members{.scope = way.scope, .references = 2};
  if (count >= kBig || (!frozen && !memoize(set, way, cost))) return false;

  const bool was_hashed = std::exchange(hashed_, true);
  for (nb::object iterator = nb::iter(set); const nb::object member = nb::steal(PyIter_Next(iterator.ptr()));) {
    const bool taken = way.scope == nullptr ? visit_element(*cost.node, member.ptr(), members)
                                            : measure_named(member.ptr(), members, cost);
    if (PySet_GET_SIZE(set) != size) return note_change_in(set);
    if (!taken) return false;
  }
  hashed_ = was_hashed;
  return !frozen || memoize(set, way, cost);
}

bool Sweep::measure_dict(PyObject* dict, const Way& way, Cost& cost) {
  constexpr Py_ssize_t kMostLinks = 64;  // No more than a dict may have for its keys to be fields.
  if (walk_.module_dicts_by_name && !module_named_by(dict).empty()) return false;
  const Py_ssize_t size = PyDict_GET_SIZE(dict);
  const auto count = static_cast<std::uint64_t>(size);
  cost.bytes += walk_.opcodes.empty_container() + walk_.opcodes.batches(count);
  if (way.scope == nullptr && way.attributes == nullptr && !cost.hidden) cost.items += count;
  const bool transient = holders_of(dict, way) == Holders::transient;
  if (count >= kBig || !memoize(dict, way, cost)) return false;

  Node& node = *cost.node;
  const bool linked = size <= kMostLinks;
  if (linked && node.links.empty()) node.links.resize(kMostLinks);
  const Way values{.scope = way.attributes == nullptr ? way.scope : nullptr, .in_transient = transient};
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  Py_ssize_t cursor = 0;
  for (Py_ssize_t position = 0; position < size; ++position) {
    if (PyDict_Next(dict, &cursor, &key, &value) == 0) return false;
    Link* link = linked ? &node.links[static_cast<std::size_t>(position)] : nullptr;
    bool taken = false;
    if (values.scope != nullptr && PyUnicode_CheckExact(key)) {
      taken = measure_object(key, values, cost) && measure_named(value, values, cost);
    } else if (link != nullptr && link->key == key && link->holder == way.attributes) {
      taken = arrive(*link->node, *link->edge, cost) && visit(*link->node, value, values, link->key_bytes);
    } else {
      taken = visit_entry(cost, key, value, size, {.attributes = way.attributes, .in_transient = transient}, link);
    }
    if (PyDict_GET_SIZE(dict) != size) return note_change_in(dict);
    if (!taken) return false;
  }
  return true;
}

// Gives false. The Walker will meet the container only as it is now.
bool Sweep::note_change_in(PyObject* container) {
  if (!saw_change_in(container)) changed_.add(reinterpret_cast<std::uintptr_t>(container), nb::borrow(container));
  return false;
}

bool Sweep::measure_instance(PyObject* instance, const Way& way, Cost& cost) {
  Kind* kind = Py_TYPE(instance) == cost.node->type ? cost.node->kind : walk_.labels.known_kind(instance);
  if (kind == nullptr) return false;
  return kind->plain ? measure_plain(instance, *kind, way, cost) : measure_reduction(instance, *kind, way, cost);
}

bool Sweep::measure_plain(PyObject* instance, Kind& kind, const Way& way, Cost& cost) {
  Node& node = *cost.node;
  std::uint64_t class_bytes = node.kind == &kind ? node.class_bytes : 0;
  if (class_bytes == 0) {
    const Memo::Entry* entry = walk_.memo.find(reinterpret_cast<PyObject*>(Py_TYPE(instance)));
    if (entry == nullptr) return false;
    class_bytes = walk_.opcodes.get(entry->index);
    if (node.kind == &kind) node.class_bytes = class_bytes;
  }
  const nb::object state = nb::steal(PyObject_GenericGetDict(instance, nullptr));
  if (!state.is_valid()) throw nb::python_error();
  if (!PyDict_CheckExact(state.ptr())) return false;
  const bool has_state = PyDict_GET_SIZE(state.ptr()) > 0;
  cost.bytes += class_bytes + Opcodes::plain_instance(has_state);
  if (!memoize(instance, way, cost)) return false;
  const Way attributes{.attributes = &kind, .references = 2};
  if (Py_REFCNT(state.ptr()) != attributes.references || depth_left_ < kDepthOfALevel) return false;
  depth_left_ -= kDepthOfALevel;
  const bool taken = !has_state || measure_dict(state.ptr(), attributes, cost);
  depth_left_ += kDepthOfALevel;
  return taken;
}

bool Sweep::measure_reduction(PyObject* instance, Kind& kind, const Way& way, Cost& cost) {
  if (!kind.has_forms) return false;
  if (reduced_ == reductions_.size()) reductions_.push_back(std::make_unique<Reduction>());
  Reduction& reduction = *reductions_[reduced_++];
  collector_.resume();
  walk_.forms.reduce(instance, kind, reduction);
  collector_.pause();
  if (!reduction.has_form()) return false;

  Node& node = *cost.node;
  if (!cost.hidden && node.detail != reduction.detail && !reduction.detail->empty()) {
    node.detail = reduction.detail;
    walk_.recorder.set_detail(node.row, *reduction.detail);
  }
  const Scope& scope = reduction.expansion.scope;
  cost.bytes += reduction.expansion.opcodes;
  for (const auto& [op, operand] : reduction.expansion.steps) {
    bool taken = true;
    if (op == Op::save) {
      taken = measure_named(operand.ptr(), {.scope = &scope, .in_transient = true}, cost);
    } else if (op == Op::state) {
      taken = measure(operand.ptr(), {.scope = &scope, .attributes = &kind, .in_transient = true}, cost);
    } else if (op == Op::items || op == Op::pairs) {
      taken = measure_items(operand.ptr(), op == Op::pairs, cost);
    } else if (op == Op::memoize) {
      taken = memoize(instance, {.references = way.references + 1, .in_transient = way.in_transient}, cost);
    } else if (Memo::Entry* entry = walk_.memo.find(operand.ptr())) {  // Op::prepaid, since forms have no others.
      entry->prepaid = true;
      prepaid_.push_back(operand.ptr());
    }
    if (!taken) return false;
  }
  return true;
}

// Only the reduction holds the list, and its pairs.
bool Sweep::measure_items(PyObject* list, bool pairs, Cost& cost) {
  const Py_ssize_t size = PyList_GET_SIZE(list);
  const auto count = static_cast<std::uint64_t>(size);
  if (count >= kBig) return false;
  cost.bytes += walk_.opcodes.batches(count);
  if (!cost.hidden) cost.items += count;
  const Way way{.in_transient = true};
  return std::ranges::all_of(std::span(PySequence_Fast_ITEMS(list), count), [&](PyObject* item) {
    return pairs ? visit_entry(cost, PyTuple_GET_ITEM(item, 0), PyTuple_GET_ITEM(item, 1), size, way, nullptr)
                 : visit_element(*cost.node, item, way);
  });
}

bool Sweep::measure_named(PyObject* value, const Way& way, Cost& cost) {
  if (Opcodes::is_atom(value)) return measure(value, way, cost);
  if (cost.bytes >= kBig) return false;
  const Way unscoped{.references = way.references, .in_transient = way.in_transient};
  if (const std::optional<const core::Edge*> edge = way.scope->name_of(value)) {
    Node* node = node_below(*cost.node, **edge, value);  // A form names nothing as the object itself.
    return node != nullptr && arrive(*node, **edge, cost) && visit(*node, value, unscoped);
  }
  if (way.scope->is_wrapping(value)) return measure_object(value, way, cost);
  const bool was_hidden = std::exchange(cost.hidden, cost.hidden || way.scope->sealed);
  const bool taken = measure_object(value, unscoped, cost);
  cost.hidden = was_hidden;
  return taken;
}

// NOLINTEND(misc-no-recursion)

}  // namespace shipscan::python
