// The part of Walker that reports problems, and keeps the trail to each finding.
#include <utility>

#include "walker.hpp"

namespace shipscan::python {
namespace {

// Paths go through a cell as if it were its contents.
nb::handle through_cell(nb::handle value) {
  return PyCell_Check(value.ptr()) && PyCell_GET(value.ptr()) != nullptr ? PyCell_GET(value.ptr()) : value;
}

bool is_wrapping(PyObject* object) {
  return PyTuple_CheckExact(object) || PyDict_CheckExact(object) || PyList_CheckExact(object) || PyCell_Check(object);
}

}  // namespace

bool Walker::report(const core::Place& place, const core::Problem& problem, nb::handle culprit) {
  const core::Logged logged = recorder_.log(place, problem);
  if (logged.example && trails_ != nullptr) trails_->keep(*logged.example, recorder_, stops_to(culprit));
  return logged.kept;
}

void Walker::report(const core::Problem& problem, nb::handle culprit) { report(recorder_.place(), problem, culprit); }

void Walker::fail(nb::handle value, const core::Problem& problem) {
  core::Place place = recorder_.place();
  if (!report(place, problem, value)) return;
  failures_.try_emplace(value.ptr(), Failure{nb::borrow(value), problem, std::move(place)});
  if (forms_) forms_->exclude(value);
}

// The tasks already hold every object on the way, so a walk that finds nothing does nothing for this.
std::vector<Trails::Stop> Walker::stops_to(nb::handle culprit) const {
  std::vector<Trails::Stop> stops{{root_, true}};
  const auto pass = [&stops](nb::handle object) {
    if (!object.is(stops.back().object)) stops.push_back({object, false});
  };
  std::size_t steps = 1;
  auto open = open_.begin();
  for (const Task& task : tasks_) {
    if (const auto* leave = std::get_if<Leave>(&task)) {
      stops.push_back({through_cell(leave->value), true});
      ++steps;
    } else if (std::holds_alternative<Close>(task)) {
      const nb::handle object = (open++)->object;
      if (!is_wrapping(object.ptr())) pass(object);
    }
  }
  // The class of a library's plain instance is entered with no task.
  if (steps < recorder_.depth()) stops.push_back({culprit, true});
  if (culprit.is_valid()) pass(through_cell(culprit));
  return stops;
}

}  // namespace shipscan::python
