// shipscan._walker. _walker.pyi documents it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <forward_list>
#include <stdexcept>

#include "core/codes.hpp"
#include "core/path.hpp"
#include "core/units.hpp"
#include "core/views.hpp"
#include "ordered_dicts.hpp"
#include "report/html.hpp"
#include "result.hpp"
#include "walker.hpp"

namespace shipscan::python {
namespace {

using namespace nb::literals;
using Source = std::tuple<std::string, int, int, std::string, std::string>;

using Position = std::pair<std::uint64_t, nb::object>;
using Placed = std::pair<std::vector<nb::tuple>, core::Problem>;

Report finish(core::Recorder& recorder, std::string_view large_capture_help, const Trails& kept,
              std::optional<nb::list>& trails) {
  Report report = recorder.finish(large_capture_help);
  if (trails && !report.findings().empty()) kept.append_to(*trails, recorder);
  return report;
}

std::optional<Report> walk(nb::handle root, const core::Type& label, nb::handle guide, const Options& options,
                           const std::string& serializer, const std::string& large_capture_help,
                           std::optional<nb::list> met, std::optional<nb::list> trails) {
  core::Recorder recorder(options, serializer, "object", label);
  Trails kept;
  Walker walker(guide, recorder, !met, trails ? &kept : nullptr);
  try {
    walker.walk(root);
  } catch (const MetAgain&) {
    return std::nullopt;
  }
  if (met) met->extend(walker.objects());
  return finish(recorder, large_capture_help, kept, trails);
}

core::Element element_at(const Position& position, std::string& room) {
  const auto& [index, key] = position;
  const bool in_sequence = PyUnicode_CheckExact(key.ptr()) && PyUnicode_GET_LENGTH(key.ptr()) == 0;
  return in_sequence ? core::Element{index} : entry_at(index, key, short_text(key, room));
}

Report record(const core::Type& label, const std::vector<Placed>& problems, const Options& options,
              const std::string& serializer, std::optional<nb::list> trails, nb::handle root) {
  const core::Edge element{"[*]"};
  core::Recorder recorder(options, serializer, "object", label);
  Trails kept;
  for (const auto& [hops, problem] : problems) {
    std::forward_list<std::string> key_texts;
    std::vector<Trails::Stop> stops{{root, true}};
    for (const nb::tuple& hop : hops) {
      const nb::object hop_label = hop[1];
      const auto& type = nb::cast<const core::Type&>(hop_label);
      if (nb::isinstance<core::Edge>(hop[0])) {
        recorder.enter(nb::cast<const core::Edge&>(hop[0]), type);
      } else {
        recorder.enter_element(element, type, element_at(nb::cast<Position>(hop[0]), key_texts.emplace_front()));
      }
      stops.push_back({hop.size() > 2 ? PyTuple_GET_ITEM(hop.ptr(), 2) : Py_None, true});
    }
    const core::Logged logged = recorder.log(recorder.place(), problem);
    if (logged.example && trails) kept.keep(*logged.example, recorder, stops);
    for (std::size_t i = 0; i < hops.size(); ++i) recorder.leave();
  }
  return finish(recorder, {}, kept, trails);
}

void make_label(core::Type* label, const std::string& name, const std::string& file, bool library,
                const std::string& help) {
  new (label) core::Type{.name = name, .file = file, .library = library, .help = help, .spells_out_paths = true};
}

void make_edge(core::Edge* edge, const nb::str& name, const core::Type* owner, const std::optional<Source>& source) {
  new (edge) core::Edge{utf8_of(name), owner};
  if (!source) return;
  const auto& [file, line, column, text, remark] = *source;
  edge->location = Location{file, line, column, text, edge->name, remark};
}

std::vector<std::string> error_codes() {
  std::vector<std::string> names;
  for (const CodeInfo& code : core::all_codes()) {
    if (code.severity == Severity::error) names.emplace_back(code.name);
  }
  return names;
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
      .def(nb::init<std::string, std::optional<std::uint64_t>, std::uint64_t, Strings, Strings, bool>(), "name"_a,
           "max_bytes"_a.none(), "warn_bytes"_a, "silence_codes"_a, "silence_paths"_a, "source_lines"_a)
      .def_ro("source_lines", &Options::source_lines);
  nb::class_<core::Type>(module, "Label")
      .def("__init__", &make_label)
      .def("blame_whole", [](core::Type& label, const std::string& code) { label.blamed_as = core::code_named(code); });
  nb::class_<core::Edge>(module, "Edge")
      .def("__init__", &make_edge, "name"_a, "owner"_a.none() = nb::none(), "source"_a.none() = nb::none(),
           nb::keep_alive<1, 3>());
  nb::class_<core::Problem>(module, "Problem")
      .def("__init__", &make_problem, "code"_a, "message"_a = "", "help"_a = "", "detail"_a = "")
      .def_ro("message", &core::Problem::message);
  nb::class_<Blob>(module, "Blob")
      .def(nb::init<std::uint64_t, nb::object>(), "size"_a, "content"_a.none() = nb::none());
  nb::class_<Outcome>(module, "Outcome").def("take", &Outcome::take);
  bind_result(module);
  module.def("walk", &walk, "root"_a.none(), "label"_a, "guide"_a, "options"_a, "serializer"_a, "large_capture_help"_a,
             "met"_a.none(), "trails"_a.none() = nb::none());
  module.def("record", &record, "label"_a, "problems"_a, "options"_a, "serializer"_a, "trails"_a.none() = nb::none(),
             "root"_a.none() = nb::none());
  module.attr("VERSION") = SHIPSCAN_VERSION;
  module.attr("SMALLEST_WASTE") = core::kSmallestWaste;
  module.def("is_in_dict_order", &is_in_dict_order);
  module.def("error_codes", &error_codes);
  module.def("is_oversized", &core::is_oversized);
  module.def("format_bytes", &core::format_bytes);
  module.def("html_page",
             [](const std::string& json, const std::string& text) { return report::html_page(json, text); });
}

}  // namespace shipscan::python
