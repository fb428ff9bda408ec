#include "files/breakdown.hpp"

#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

#include "files/names.hpp"

namespace shipscan::files {
namespace {

Options without_size_warning(Options options) {
  options.warn_bytes = std::numeric_limits<std::uint64_t>::max();
  return options;
}

// A file does not say where it will be loaded, so a device that it needs is no error yet.
std::vector<Finding> for_unknown_receiver(std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    if (finding.code == Code::device_mismatch) finding.severity = Severity::warning;
  }
  return findings;
}

}  // namespace

Breakdown::Breakdown(Options options, const std::string& name)
    : options_(without_size_warning(std::move(options))), recorder_(options_, "", name, type("file")) {}

const core::Type& Breakdown::type(std::string_view name, bool library) {
  auto known = types_.find(name);
  if (known == types_.end()) known = types_.emplace(name, core::Type{printable(name), "", library}).first;
  return known->second;
}

const core::Edge& Breakdown::edge(std::string_view name, const core::Type* owner) {
  auto& edges = edges_[owner];
  auto known = edges.find(name);
  if (known == edges.end()) known = edges.emplace(name, core::Edge{std::string(name), owner}).first;
  return known->second;
}

Breakdown::Row Breakdown::open(std::string_view name, std::string_view type_name) {
  recorder_.enter(edge(name), type(type_name));
  return Row(recorder_);
}

Breakdown::Row Breakdown::open_array(const core::Element& element, std::string_view type_name, bool named) {
  if (named && looks_like_array_name(element.key)) return open(quoted_segment(element.key), type_name);
  if (named) return open("[" + std::to_string(element.position) + "]", type_name);
  recorder_.enter_element(any_element_, type(type_name), element);
  return Row(recorder_);
}

void Breakdown::add(std::string_view name, std::string_view type_name, std::uint64_t bytes) {
  const Row row = open(name, type_name);
  recorder_.add_bytes(bytes);
}

void Breakdown::add_data(std::uint64_t bytes) {
  recorder_.enter(data_, array_);
  recorder_.add_bytes(bytes);
  recorder_.leave();
}

void Breakdown::fill_to(std::uint64_t total) {
  if (total < recorder_.total_bytes()) throw std::logic_error("shipscan: some bytes of a file were charged twice");
  recorder_.add_bytes(total - recorder_.total_bytes());
}

bool Breakdown::may_name(std::size_t count) {
  // The elements of a list share their rows, and so pay once.
  if (count <= kNamedArrays && allowed_.contains(recorder_.row())) return true;
  if (count > allowance_) return false;
  allowance_ -= count;
  allowed_.insert(recorder_.row());
  return true;
}

Report Breakdown::finish(std::string format) {
  const Report report = recorder_.finish();
  return {std::move(format), report.tree(), for_unknown_receiver(report.findings()),
          for_unknown_receiver(report.silenced())};
}

}  // namespace shipscan::files
