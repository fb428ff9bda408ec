#include "core/recorder.hpp"

#include <algorithm>
#include <utility>

#include "core/contributors.hpp"
#include "core/path.hpp"
#include "core/units.hpp"

namespace shipscan::core {
namespace {

using Kind = SizeNode::Kind;

// The length of the longest of `folders` that holds `file`; 0 if none does.
std::size_t longest_match(const std::vector<std::string>& folders, const std::string& file) {
  std::size_t longest = 0;
  for (const std::string& folder : folders) {
    const bool holds = file.starts_with(folder) && (folder.ends_with('/') || file[folder.size()] == '/');
    if (holds) longest = std::max(longest, folder.size());
  }
  return longest;
}

}  // namespace

Recorder::Recorder(const Options& options, std::string serializer, const std::string& default_name,
                   const Type& root_type)
    : options_(&options),
      serializer_(std::move(serializer)),
      root_edge_{options.name.empty() ? default_name : options.name},
      sizes_(root_edge_.name, root_type),
      findings_(options) {
  constexpr std::size_t kUsualDepth = 8;
  steps_.reserve(kUsualDepth);
  rows_.reserve(kUsualDepth);
  steps_.push_back({.edge = &root_edge_, .type = &root_type});
  rows_.push_back({SizeTree::kRoot, true, false, 0});
}

bool Recorder::is_library(const Type* type) const {
  if (type == nullptr) return false;
  const std::size_t library = longest_match(options_->library_folders, type->file);
  const std::size_t user = longest_match(options_->user_folders, type->file);
  return library == user ? type->library : library > user;
}

RowId Recorder::row_below(RowId parent, const Edge& edge, const Type& type) {
  if (edge.name.empty()) return parent;
  const Kind named = edge.name == kAnyElement ? Kind::folded : Kind::named;
  return sizes_.row_for(parent, edge, type, is_internal(edge) ? Kind::internal : named);
}

void Recorder::enter(const Edge& edge, const Type& type, std::uint64_t values) {
  push({.edge = &edge, .type = &type, .internal = is_internal(edge)}, row_below(row(), edge, type), values, false);
}

void Recorder::enter_element(const Edge& edge, const Type& type, const Element& element) {
  std::optional<RowId> own;
  if (element.own_row) own = sizes_.row_for_key(row(), element_segment(element), type);
  const RowId id = own ? *own : sizes_.row_for(row(), edge, type, Kind::folded);
  const bool may_stand_out = !own && id != row() && sizes_.row(id).parent == row();
  if (may_stand_out) sizes_.open_element();
  push({.edge = &edge, .type = &type, .element = element, .is_element = true}, id, 1, may_stand_out);
}

void Recorder::push(const Step& step, RowId id, std::uint64_t values, bool element) {
  const bool own = id != row() || sizes_.row(id).edge == step.edge;
  const std::uint64_t holder = rows_.back().serial;
  if (own) sizes_.count_values(id, values, *step.edge, holder);
  steps_.push_back(step);
  rows_.push_back({id, own, element, own ? ++serial_ : holder});
}

void Recorder::leave() {
  if (rows_.back().element) sizes_.close_element(row(), steps_.back().element);
  steps_.pop_back();
  rows_.pop_back();
}

void Recorder::add_items(std::uint64_t items) {
  if (rows_.back().own) sizes_.add(row(), {.items = items});
}

void Recorder::set_type(const Type& type) {
  steps_.back().type = &type;
  if (rows_.back().own) sizes_.set_type(row(), type);
}

void Recorder::set_detail(std::string_view detail) {
  if (rows_.back().own) sizes_.set_detail(row(), detail);
}

bool Recorder::below_library(RowId row) const {
  for (; row != SizeTree::kRoot; row = sizes_.row(row).parent) {
    if (sizes_.row(row).kind == Kind::internal) return true;
  }
  return false;
}

void Recorder::share(RowId owner) {
  if (rows_.back().own) share(owner, row());
}

void Recorder::share(RowId owner, RowId holder) {
  // A library's second reference to its own data is no news to the user.
  if (!below_library(holder)) sizes_.add_holder(owner, holder);
}

Report Recorder::finish(std::string_view large_capture_help) {
  SizeNode tree = sizes_.finish();
  check_sizes(tree, large_capture_help);
  return {std::move(serializer_), std::move(tree), findings_.findings(false), findings_.findings(true)};
}

void Recorder::check_sizes(const SizeNode& tree, std::string_view large_capture_help) {
  if (options_->max_bytes && tree.bytes > *options_->max_bytes) {
    const Contributor top = largest(tree, 1).front();
    const std::string excess = format_bytes(tree.bytes - *options_->max_bytes);
    report(place_of(std::span(steps_).first(1)),
           {.code = Code::payload_too_large,
            .message = "the payload is " + excess + " over its budget of " + format_bytes(*options_->max_bytes),
            .help = "start with " + top.path + " (" + format_bytes(top.bytes) +
                    "): load it on the worker, or raise the budget",
            .detail = format_bytes(tree.bytes)});
  }

  for (const Lineage& lineage : heavy_subtrees(tree, options_->warn_bytes)) {
    const SizeNode& node = *lineage.back();
    Place place;
    place.key = path_of(lineage);
    if (findings_.has(place.key, Code::oversized_view)) continue;  // That already says why it is large.
    place.type = &heavy_types_.emplace_front(Type{node.type});
    RowId id = SizeTree::kRoot;
    for (const SizeNode* ancestor : lineage) {
      if (ancestor != &tree) id = sizes_.child(id, ancestor->name);
      place.segments.push_back(ancestor->name);
      const Edge* edge = sizes_.row(id).edge;
      if (edge != nullptr && edge->location) place.location = &*edge->location;
      if (place.entry == nullptr) place.entry = place.location;
    }
    const std::string share = format_share(node.bytes, tree.bytes);
    const std::string extent = node.count > 1 ? format_count(node.count, "value") : node.detail;
    report(place, {.code = Code::large_capture,
                   .message = &node == &tree ? "the payload is " + format_bytes(tree.bytes)
                                             : "one captured value is " + share + " of the payload",
                   .help = std::string(large_capture_help),
                   .detail = (extent.empty() ? "" : extent + ", ") + format_bytes(node.bytes)});
  }
}

}  // namespace shipscan::core
