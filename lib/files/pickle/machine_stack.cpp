// The part of Machine that moves values between the stack, the memo and their holders.
#include <algorithm>
#include <limits>

#include "files/pickle/machine.hpp"
#include "files/refusals.hpp"

namespace shipscan::files::pickle {

void Machine::require(std::size_t operands) const {
  const std::size_t floor = marks_.empty() ? 0 : marks_.back().height;
  if (stack_.size() - floor < operands) throw Damaged("a pickle opcode lacks its operands");
}

ValueId Machine::push(Reference reference) {
  if (stack_.size() == kMostStackedValues) throw OverLimit(kMostStackedValues, "values on a pickle's stack");
  stack_.push_back(reference);
  return reference.value;
}

Reference Machine::pop() { return take(1).front(); }

ValueId Machine::top() {
  require(1);
  return stack_.back().value;
}

ValueId Machine::top_holder() {
  const Kind kind = (*graph_)[top()].kind;
  if (kind < Kind::global || kind == Kind::tuple) throw Damaged("a pickle adds to a value that cannot change");
  return top();
}

// Valid until the next value is taken.
std::span<const Reference> Machine::take(std::size_t count) {
  require(count);
  taken_.assign(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
  stack_.resize(stack_.size() - count);
  return taken_;
}

std::span<const Reference> Machine::take_marked() {
  if (marks_.empty()) throw Damaged("a pickle opcode lacks its mark");
  const Mark mark = marks_.back();
  marks_.pop_back();
  mark_bytes_ = mark.bytes;
  return take(stack_.size() - mark.height);
}

ValueId Machine::remember(std::uint64_t index) {
  (*graph_)[top()].shared = true;
  memo_.put(index, top());
  return top();
}

void Machine::recall(ValueId id) {
  (*graph_)[id].shared = true;
  const std::uint64_t bytes = std::min<std::uint64_t>(cost(), std::numeric_limits<std::uint16_t>::max());
  push({id, static_cast<std::uint16_t>(bytes), true});
}

// cloudpickle and dill give a function its globals with a call whose result is dropped. Anything else that is dropped
// is a second copy of a value in a cycle, whose few bytes go to no row.
void Machine::discard() {
  if (!marks_.empty() && marks_.back().height == stack_.size()) {
    marks_.pop_back();
    return;
  }
  Graph& graph = *graph_;
  const Reference dropped = pop();
  if (stack_.empty() || dropped.again || graph[dropped.value].kind != Kind::object) return;
  const ValueId target = stack_.back().value;
  if (graph[target].kind != Kind::object) return;
  const bool sets_state = graph.argument(dropped.value, 0) == target && graph.argument(dropped.value, 1) != kNothing &&
                          graph.argument(dropped.value, 2) == kNothing;
  if (sets_state) {
    graph.attach(target, Role::state, {graph.argument(dropped.value, 1), 0, true});
    graph.attach(target, Role::support, dropped);
  } else if (graph.callee(dropped.value) == "builtins.setattr" || graph.callee(dropped.value).starts_with("dill.") ||
             graph.callee(graph.part(dropped.value, Role::callable)) == "builtins.getattr") {
    graph.attach(target, Role::arguments, dropped);
  }
}

ValueId Machine::fill(ValueId holder, std::span<const Reference> items) {
  for (const Reference item : items) graph_->attach(holder, Role::item, item);
  return holder;
}

ValueId Machine::fill_dict(ValueId holder, std::span<const Reference> keys_and_values) {
  if (keys_and_values.size() % 2 != 0) throw Damaged("a pickled dict has a key with no value");
  for (std::size_t i = 0; i < keys_and_values.size(); ++i) {
    graph_->attach(holder, i % 2 == 0 ? Role::key : Role::value, keys_and_values[i]);
  }
  return holder;
}

// Keeps a batch of numbers as one value, so that a long list of them takes next to no memory.
bool Machine::merge_run(ValueId holder, std::span<const Reference> items) {
  constexpr std::size_t kShortestRun = 100;
  if (items.size() < kShortestRun) return false;
  Graph& graph = *graph_;
  const ValueId first = items.front().value;
  const Kind kind = graph[first].kind;
  if (kind > Kind::real || first + items.size() != graph.size()) return false;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Value& value = graph[items[i].value];
    if (items[i].value != first + i || value.shared || value.kind != kind) return false;
    bytes += value.bytes;
  }
  graph.drop_from(first + 1);
  graph[first].bytes = bytes;
  graph[first].elements = static_cast<std::uint32_t>(items.size());
  graph.attach(holder, Role::item, {first});
  graph[holder].elements += graph[first].elements - 1;
  return true;
}

ValueId Machine::call(Reference callable, Reference arguments) {
  const ValueId object = graph_->add(Kind::object);
  graph_->attach(object, Role::callable, callable);
  const bool from_pairs = graph_->callee(object) == "collections.OrderedDict";
  if (from_pairs) name_pairs(object, arguments);
  graph_->attach(object, from_pairs ? Role::support : Role::arguments, arguments);
  return object;
}

// Python 2 makes an OrderedDict from a list of pairs, and many published checkpoints are that old.
void Machine::name_pairs(ValueId dict, Reference arguments) {
  Graph& graph = *graph_;
  const Reference pairs = graph.slot(graph[arguments.value].first).reference;
  if (arguments.again || pairs.again || graph[pairs.value].kind != Kind::list) return;
  for (SlotId id = graph[pairs.value].first; id != kNothing; id = graph.slot(id).next) {
    const ValueId pair = graph.slot(id).reference.value;
    if (graph[pair].elements != 2 || graph.item(pair, 0) == kNothing || graph.item(pair, 1) == kNothing) return;
    graph.attach(dict, Role::key, {graph.item(pair, 0), 0, true});
    graph.attach(dict, Role::value, {graph.item(pair, 1), 0, true});
  }
}

}  // namespace shipscan::files::pickle
