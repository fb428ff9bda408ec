#include "report/sarif.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>
#include <vector>

#include "core/own_files.hpp"
#include "platform/path.hpp"
#include "report/json.hpp"

namespace shipscan::report {
namespace {

std::string uri_of(const std::string& file) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  const std::filesystem::path path =
      platform::path_of(core::display_path(platform::path_of(file).lexically_normal().string()));
  const std::string drive = path.root_name().string().ends_with(':') ? path.root_name().string() : "";
  std::string uri = !drive.empty()              ? "file:///" + drive
                    : path.has_root_name()      ? "file:"
                    : path.has_root_directory() ? "file://"
                                                : "";
  for (const char c : path.generic_string().substr(drive.size())) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                       std::string_view("/-._~").find(c) != std::string_view::npos;
    const auto byte = static_cast<unsigned char>(c);
    uri += plain ? std::string{c} : std::string{'%', kDigits[byte / 16], kDigits[byte % 16]};
  }
  return uri;
}

// In a message, "[text](target)" is a link, which a name must not be able to make.
Json message_of(std::string_view text) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    escaped += text[at];
    if (text.substr(at).starts_with("](")) escaped += ' ';
  }
  return {{"text", escaped}};
}

std::string_view level_of(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

Json rule_of(const CodeInfo& code) {
  return {{"id", code.name},
          {"shortDescription", message_of(code.message)},
          {"help", message_of(code.help)},
          {"defaultConfiguration", {{"level", level_of(code.severity)}}}};
}

Json location_of(const Finding& finding, const std::string& subject, bool of_source) {
  const bool placed = finding.location && finding.location->line > 0;
  Json physical = {{"artifactLocation", {{"uri", uri_of(placed ? finding.location->file : subject)}}}};
  if (placed) physical["region"] = {{"startLine", finding.location->line}};
  if (placed && of_source && finding.location->column > 0) physical["region"]["startColumn"] = finding.location->column;
  const Json logical = {{"fullyQualifiedName", finding.path}, {"kind", "member"}};
  return {{"physicalLocation", std::move(physical)}, {"logicalLocations", Json::array({logical})}};
}

// In source, one path may occur in many files, and several times in one. The line is left out, since edits move it.
class Fingerprints {
 public:
  explicit Fingerprints(bool of_source) : of_source_(of_source) {}

  Json next(const Finding& finding) {
    std::string print = std::string(info(finding.code).name) + ":" + finding.path;
    if (!of_source_) return {{"codeAndPath/v1", print}};
    if (finding.location) print += ":" + uri_of(finding.location->file);
    return {{"codePathAndFile/v1", print + ":" + std::to_string(++seen_[print])}};
  }

 private:
  bool of_source_;
  std::map<std::string, std::size_t> seen_;
};

Json result_of(const Finding& finding, const std::string& subject, bool of_source) {
  std::string text = finding.path + (finding.type.empty() ? "" : " (" + finding.type + ")") + ": " + finding.message;
  for (const std::string& note : finding.notes) text += "\nnote: " + note;
  return {{"ruleId", info(finding.code).name},
          {"level", level_of(finding.severity)},
          {"message", message_of(text + "\nhelp: " + finding.help)},
          {"locations", Json::array({location_of(finding, subject, of_source)})},
          {"occurrenceCount", std::max<std::uint64_t>(finding.count, 1)}};
}

}  // namespace

std::string sarif_of(const Report& report, const std::string& subject, std::string_view version) {
  const bool of_source = report.subject() == Report::Subject::source;
  Fingerprints fingerprints(of_source);
  std::vector<Code> codes;
  Json rules = Json::array();
  Json results = Json::array();
  for (const std::vector<Finding>* findings : {&report.findings(), &report.silenced()}) {
    for (const Finding& finding : *findings) {
      if (std::ranges::count(codes, finding.code) == 0) {
        codes.push_back(finding.code);
        rules.push_back(rule_of(info(finding.code)));
      }
      Json result = result_of(finding, subject, of_source);
      result["partialFingerprints"] = fingerprints.next(finding);
      result["ruleIndex"] = std::ranges::find(codes, finding.code) - codes.begin();
      result["suppressions"] = Json::array();
      if (findings == &report.silenced()) result["suppressions"].push_back({{"kind", "external"}});
      results.push_back(std::move(result));
    }
  }
  const Json run = {{"tool", {{"driver", {{"name", "shipscan"}, {"version", version}, {"rules", std::move(rules)}}}}},
                    {"results", std::move(results)},
                    {"properties", {{"serializer", report.serializer()}, {"total_bytes", report.total_bytes()}}}};
  return dump(
      {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
       {"version", "2.1.0"},
       {"runs", Json::array({run})}});
}

}  // namespace shipscan::report
