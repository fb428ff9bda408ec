// The part of Walker that finds where nesting that has gone too deep starts, and gives it up.
#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "walker.hpp"

namespace shipscan::python {
namespace {

// An object's type, and what tells its way to the next open object from its other ways.
using Link = std::pair<const void*, const void*>;

// More links than a reduction's own tuples and dicts make in a row.
constexpr std::size_t kLongRun = 12;

// Where the first long run of links that all recur starts, if that is in the first half.
std::optional<std::size_t> first_run(std::span<const Link> links) {
  constexpr std::size_t kRecurring = 4;
  std::map<Link, std::size_t> counts;
  for (const Link& link : links) ++counts[link];
  std::size_t start = 0;
  for (std::size_t i = 0; i < links.size() && start < links.size() / 2; ++i) {
    if (counts[links[i]] < kRecurring) start = i + 1;
    if (i + 1 - start == kLongRun) return start;
  }
  return std::nullopt;
}

}  // namespace

// Types alone would not do: the holder of a chain of dicts keeps its attributes or its globals in a dict too.
std::size_t Walker::start_of_chain() const {
  std::vector<Link> by_name;
  std::vector<Link> by_owner;  // For a chain whose keys or attributes differ from link to link.
  for (std::size_t i = 0; i + 1 < open_.size(); ++i) {
    const PyTypeObject* type = Py_TYPE(open_[i].object.ptr());
    const core::Edge* edge = open_[i + 1].steps > open_[i].steps ? recorder_.steps()[open_[i].steps].edge : nullptr;
    by_name.emplace_back(type, edge);
    by_owner.emplace_back(type, edge != nullptr ? static_cast<const void*>(edge->owner) : type);
  }
  std::optional<std::size_t> start = first_run(by_name);
  if (!start) start = first_run(by_owner);
  if (!start) return 0;

  // A list of nodes looks like each node's list of children, but the chain is one of nodes.
  for (std::size_t i = *start; i < *start + kLongRun; ++i) {
    PyObject* object = open_[i].object.ptr();
    if (!PyDict_CheckExact(object) && !PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return i;
  }
  return *start;
}

// Blames the start of the chain, and goes on from there. The rest may be endless, and may branch.
void Walker::abandon_chain() {
  const auto start = open_.begin() + static_cast<std::ptrdiff_t>(start_of_chain());
  start->too_deep = true;

  const auto alike = [&](const Open& each) { return each.object.type().is(start->object.type()); };
  auto second = std::find_if(start + 1, open_.end(), alike);
  if (second == open_.end()) second = start + 1;
  for (const std::size_t kept = second->task; tasks_.size() > kept; tasks_.pop_back()) {
    if (std::holds_alternative<Leave>(tasks_.back())) recorder_.leave();
  }
  for (auto each = second; each != open_.end(); ++each) {
    if (Memo::Entry* entry = memo_.find(each->object.ptr())) entry->unfinished = false;
  }
  open_.erase(second, open_.end());
}

}  // namespace shipscan::python
