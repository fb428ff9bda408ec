// The part of Sweep that takes each element whole or not at all, and hands the sums to the Recorder.
#include "sweep.hpp"

#include <utility>

namespace shipscan::python {

void Sweep::start(const Container& container) {
  ++run_;
  has_repeats_ = false;
  container_ = container;
  whole_ = {&node_for(walk_.recorder.row()), ++serial_};
}

template <typename Measure>
bool Sweep::all_or_nothing(Measure measure) {
  const Memo::Mark mark = walk_.memo.mark();
  charged_ = 0;
  passed_over_.clear();
  bytes_ = 0;
  first_index_ = mark.next_index;
  depth_left_ = container_.depth_left;
  hashed_ = container_.hashed;
  if (!measure() || !prepaid_.empty()) {
    undo(mark);
    return false;
  }
  for (const auto& [bytes, node, values, items] : std::span(charges_).first(charged_))
    tally(*node, {bytes, values, items});
  while (reduced_ > 0) reductions_[--reduced_]->clear();
  return true;
}

void Sweep::undo(Memo::Mark mark) {
  for (PyObject* object : std::exchange(prepaid_, {})) walk_.memo.find(object)->prepaid = false;
  for (PyObject* object : passed_over_) walk_.memo.take_back(object);
  walk_.memo.rewind(mark);
  while (reduced_ > 0) walk_.forms.put_back(*reductions_[--reduced_]);
}

inline void Sweep::tally(Node& node, const core::Tally& tally) {
  if (node.tally.values == 0) unrecorded_.push_back(&node);
  node.tally.values += tally.values;
  node.tally.bytes += tally.bytes;
  node.tally.items += tally.items;
}

void Sweep::flush() {
  for (Node* node : unrecorded_) walk_.recorder.add(node->row, std::exchange(node->tally, {}));
  unrecorded_.clear();
  // The next run may be inside another element, which must hear of its own types.
  for (Node* node : typed_) {
    node->type = nullptr;
    node->detail = nullptr;
  }
  typed_.clear();
}

inline Sweep::Repeat& Sweep::repeat_for(PyObject* item) {
  constexpr std::uintptr_t kAlignment = 16;
  return repeats_[reinterpret_cast<std::uintptr_t>(item) / kAlignment % repeats_.size()];
}

Py_ssize_t Sweep::take_repeats(std::span<PyObject* const> items) {
  core::Tally sum;
  for (PyObject* item : items) {
    const Repeat& repeat = repeat_for(item);
    if (repeat.object != item || repeat.run != run_) break;
    sum.bytes += repeat.bytes;
    ++sum.values;
  }
  if (sum.values > 0) tally(*whole_.node->elements, sum);
  return static_cast<Py_ssize_t>(sum.values);
}

bool Sweep::take(PyObject* item) {
  const bool is_atom = Opcodes::is_atom(item);
  const bool taken = all_or_nothing([&] { return visit_item(item); });
  // If it has added nothing to the memo, it is there already or is the empty tuple, and so keeps its address.
  if (taken && !is_atom && walk_.memo.next_index() == first_index_) {
    repeat_for(item) = {item, run_, bytes_};
    has_repeats_ = true;
  }
  return taken;
}

bool Sweep::take(PyObject* key, PyObject* value, Py_ssize_t dict_size) {
  return all_or_nothing(
      [&] { return visit_entry(whole_, key, value, dict_size, {.references = container_.references}, nullptr); });
}

}  // namespace shipscan::python
