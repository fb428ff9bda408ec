// shipscan._walker. _walker.pyi documents it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <forward_list>
#include <stdexcept>

#include "core/codes.hpp"
#include "core/path.hpp"
#include "core/units.hpp"
#include "core/views.hpp"
#include "names.hpp"
#include "report/html.hpp"
#include "walker.hpp"

namespace shipscan::python {
namespace {

using namespace nb::literals;
using Source = std::tuple<std::string, int, int, std::string, std::string>;

using Position = std::pair<std::uint64_t, nb::object>;
using Hop = std::pair<std::variant<const core::Edge*, Position>, const core::Type*>;
using Placed = std::pair<std::vector<Hop>, core::Problem>;

nb::str text_of(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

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

std::optional<Report> walk(nb::handle root, const core::Type& label, nb::handle guide, const Options& options,
                           const std::string& serializer, const std::string& large_capture_help,
                           std::optional<nb::list> met) {
  core::Recorder recorder(options, serializer, "object", label);
  Walker walker(guide, recorder, !met);
  try {
    walker.walk(root);
  } catch (const MetAgain&) {
    return std::nullopt;
  }
  const auto problems = nb::borrow<nb::list>(guide.attr(names().problems_of_the_whole)(root));
  for (const nb::handle problem : problems) recorder.report(nb::cast<const core::Problem&>(problem));
  if (met) met->extend(walker.objects());
  return recorder.finish(large_capture_help);
}

core::Element element_at(const Position& position, std::string& room) {
  const auto& [index, key] = position;
  const bool in_sequence = PyUnicode_CheckExact(key.ptr()) && PyUnicode_GET_LENGTH(key.ptr()) == 0;
  return in_sequence ? core::Element{index} : entry_at(index, key, short_text(key, room));
}

Report record(const core::Type& label, const std::vector<Placed>& problems, const Options& options,
              const std::string& serializer) {
  const core::Edge element{"[*]"};
  core::Recorder recorder(options, serializer, "object", label);
  for (const auto& [hops, problem] : problems) {
    std::forward_list<std::string> key_texts;
    for (const auto& [way, type] : hops) {
      if (const auto* position = std::get_if<Position>(&way)) {
        recorder.enter_element(element, *type, element_at(*position, key_texts.emplace_front()));
      } else {
        recorder.enter(*std::get<const core::Edge*>(way), *type);
      }
    }
    recorder.report(problem);
    for (std::size_t i = 0; i < hops.size(); ++i) recorder.leave();
  }
  return recorder.finish();
}

void make_edge(core::Edge* edge, const nb::str& name, const core::Type* owner, const std::optional<Source>& source) {
  new (edge) core::Edge{utf8_of(name), owner};
  if (!source) return;
  const auto& [file, line, column, text, remark] = *source;
  edge->location = Location{file, line, column, text, edge->name, remark};
}

void make_problem(core::Problem* problem, const std::string& code, const std::string& message, const std::string& help,
                  const std::string& detail) {
  const std::optional<Code> known = core::code_named(code);
  if (!known) throw std::invalid_argument("no such code: " + code);
  new (problem) core::Problem{*known, message, help, detail};
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param,modernize-avoid-c-arrays)
NB_MODULE(_walker, module) {
  nb::set_leak_warnings(false);  // They would print at the exit of a job that still holds a traceback.
  using Strings = std::vector<std::string>;
  nb::class_<Options>(module, "Options")
      .def(nb::init<std::string, std::optional<std::uint64_t>, std::uint64_t, Strings, Strings, bool, Strings,
                    Strings>(),
           "name"_a, "max_bytes"_a.none(), "warn_bytes"_a, "silence_codes"_a, "silence_paths"_a, "source_lines"_a,
           "library_folders"_a, "user_folders"_a);
  nb::class_<core::Type>(module, "Label").def(nb::init<std::string, std::string, bool, std::string>());
  nb::class_<core::Edge>(module, "Edge")
      .def("__init__", &make_edge, "name"_a, "owner"_a.none() = nb::none(), "source"_a.none() = nb::none(),
           nb::keep_alive<1, 3>());
  nb::class_<core::Problem>(module, "Problem")
      .def("__init__", &make_problem, "code"_a, "message"_a = "", "help"_a = "", "detail"_a = "");
  nb::class_<Blob>(module, "Blob")
      .def(nb::init<std::uint64_t, nb::object>(), "size"_a, "content"_a.none() = nb::none());
  nb::class_<Report>(module, "Result")
      .def("verdict",
           [](const Report& report) { return nb::make_tuple(report.ok(), report.serializer(), report.total_bytes()); })
      .def("findings", &findings_of)
      .def("largest", &largest_of)
      .def("to_json", &Report::to_json)
      .def("to_text", [](const Report& report) { return text_of(report.to_text()); });
  module.def("walk", &walk, "root"_a.none(), "label"_a, "guide"_a, "options"_a, "serializer"_a, "large_capture_help"_a,
             "met"_a.none());
  module.def("record", &record, "label"_a, "problems"_a, "options"_a, "serializer"_a);
  module.attr("SMALLEST_WASTE") = core::kSmallestWaste;
  module.def("is_oversized", &core::is_oversized);
  module.def("format_bytes", &core::format_bytes);
  module.def("html_page",
             [](const std::string& json, const std::string& text) { return report::html_page(json, text); });
}

}  // namespace shipscan::python
