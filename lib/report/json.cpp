// The JSON form of a report. docs/report.md describes it; keys may be added, and never change their meaning.
#include "report/json.hpp"

#include <utility>

namespace shipscan {
namespace {

using report::Json;
using report::json_of;

constexpr std::size_t kLargestRows = 20;

Json location_of(const std::optional<Location>& location) {
  if (!location) return nullptr;
  return {{"file", location->file}, {"line", location->line},     {"column", location->column},
          {"name", location->name}, {"remark", location->remark}, {"source", location->source}};
}

Json json_of(const Checked& checked) {
  return {{"destination", checked.destination},
          {"file", checked.file},
          {"line", checked.line},
          {"start_method", checked.start_method},
          {"by_default", checked.by_default}};
}

Json json_of(const Contributor& row) {
  return {{"path", row.path},   {"type", row.type},   {"detail", row.detail},
          {"bytes", row.bytes}, {"count", row.count}, {"also_held_by", row.also_held_by}};
}

// NOLINTNEXTLINE(misc-no-recursion): the depth of a size tree is capped
Json json_of(const SizeNode& node) {
  Json children = Json::array();
  for (const SizeNode& child : node.children) children.push_back(json_of(child));
  return {{"name", node.name},
          {"type", node.type},
          {"detail", node.detail},
          {"kind", report::kKindNames.at(static_cast<std::size_t>(node.kind))},
          {"bytes", node.bytes},
          {"count", node.count},
          {"also_held_by", node.also_held_by},
          {"children", std::move(children)}};
}

template <typename Item>
Json array_of(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

}  // namespace

Json report::json_of(const Finding& finding) {
  Json json = {{"code", info(finding.code).name},
               {"severity", finding.severity == Severity::error ? "error" : "warning"},
               {"path", finding.path},
               {"type", finding.type},
               {"detail", finding.detail},
               {"message", finding.message},
               {"help", finding.help},
               {"location", location_of(finding.location)},
               {"count", finding.count},
               {"notes", finding.notes}};
  if (finding.left_out) json["left_out"] = true;
  return json;
}

std::string report::dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

std::string Report::to_json() const {
  Json json = {{"schema", report::kSchema},
               {"ok", ok()},
               {"subject", report::kSubjectNames.at(static_cast<std::size_t>(subject_))},
               {"serializer", serializer_},
               {"total_bytes", total_bytes()},
               {"findings", array_of(findings_)},
               {"silenced", array_of(silenced_)},
               {"largest", array_of(largest(kLargestRows))},
               {"tree", json_of(*tree_)}};
  if (checked_) json["checked"] = json_of(*checked_);
  return report::dump(json);
}

}  // namespace shipscan
