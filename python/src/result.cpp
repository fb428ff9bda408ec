#include "result.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <shipscan/report.hpp>
#include <utility>

#include "core/finding_log.hpp"
#include "labels.hpp"

namespace shipscan::python {
namespace {

using namespace nb::literals;
using NewLocation = std::tuple<nb::str, int, int, nb::str, nb::str, nb::str>;

nb::list texts_of(const std::vector<std::string>& texts) {
  nb::list all;
  for (const std::string& text : texts) all.append(text_of(text));
  return all;
}

nb::list findings_of(const Report& report, bool silenced) {
  nb::list all;
  for (const Finding& finding : silenced ? report.silenced() : report.findings()) {
    const std::optional<Location>& place = finding.location;
    all.append(nb::make_tuple(
        std::string(info(finding.code).name), finding.severity == Severity::error ? "error" : "warning",
        text_of(finding.path), text_of(finding.type), text_of(finding.detail), text_of(finding.message),
        text_of(finding.help),
        place ? nb::object(nb::make_tuple(text_of(place->file), place->line, text_of(place->source))) : nb::none(),
        finding.count, nb::tuple(texts_of(finding.notes))));
  }
  return all;
}

nb::list largest_of(const Report& report, std::size_t limit) {
  nb::list all;
  for (const Contributor& row : report.largest(limit)) {
    all.append(nb::make_tuple(text_of(row.path), text_of(row.type), text_of(row.detail), row.bytes, row.count,
                              texts_of(row.also_held_by)));
  }
  return all;
}

void add_note(Finding& finding, std::string note) {
  if (std::ranges::count(finding.notes, note) == 0) finding.notes.push_back(std::move(note));
}

void relocate(Finding& finding, const NewLocation& to) {
  const auto& [file, line, column, source, name, remark] = to;
  Location location{utf8_of(file), line, column, utf8_of(source), utf8_of(name), utf8_of(remark)};
  if (finding.location) add_note(finding, core::note_on(*finding.location));
  std::erase(finding.notes, core::note_on(location));
  finding.location = std::move(location);
}

Report amended(const Report& report, std::size_t index, const std::optional<NewLocation>& location,
               const std::optional<nb::str>& help, const std::vector<nb::str>& notes) {
  std::vector<Finding> findings = report.findings();
  Finding& finding = findings.at(index);
  if (location) relocate(finding, *location);
  if (help) finding.help = utf8_of(*help);
  for (const nb::str& note : notes) add_note(finding, utf8_of(note));
  return report.with_findings(std::move(findings), report.silenced());
}

Report only(const Report& report, std::vector<std::size_t> indices) {
  std::ranges::sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  std::vector<Finding> findings;
  findings.reserve(indices.size());
  for (const std::size_t index : indices) findings.push_back(report.findings().at(index));
  return report.with_findings(std::move(findings), {});
}

Report joined(const Report& report, const Report& other) {
  const auto both = [](std::vector<Finding> first, const std::vector<Finding>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  return report.with_findings(both(other.findings(), report.findings()), both(other.silenced(), report.silenced()));
}

Report checked_at(const Report& report, const nb::str& destination, const nb::str& file, int line,
                  const nb::str& start_method, bool by_default) {
  return report.with_checked({utf8_of(destination), utf8_of(file), line, utf8_of(start_method), by_default});
}

}  // namespace

void bind_result(nb::module_& module) {
  nb::class_<Report>(module, "Result")
      .def("verdict",
           [](const Report& report) { return nb::make_tuple(report.ok(), report.serializer(), report.total_bytes()); })
      .def("findings", &findings_of)
      .def("largest", &largest_of)
      .def("amended", &amended, "index"_a, "location"_a.none() = nb::none(), "help"_a.none() = nb::none(),
           "notes"_a = nb::tuple())
      .def("only", &only, "indices"_a)
      .def("joined", &joined)
      .def("checked_at", &checked_at)
      .def("to_json", &Report::to_json)
      .def("to_text", [](const Report& report) { return text_of(report.to_text()); });
}

}  // namespace shipscan::python
