// The one way from a reader to a Report. A reader walks its object depth first and says what it enters, what that
// costs and what is wrong with it; the Recorder folds, groups, silences and sums up.
#pragma once

#include <shipscan/options.hpp>
#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding_log.hpp"
#include "core/labels.hpp"
#include "core/place.hpp"
#include "core/size_tree.hpp"

namespace shipscan::core {

class Recorder {
 public:
  /// `options` must outlive the Recorder. `default_name` is used if they give the root no name.
  Recorder(const Options& options, std::string serializer, const std::string& default_name, const Type& root_type);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Makes a part of the current value current. `values` above 1 records that many alike at once.
  void enter(const Edge& edge, const Type& type, std::uint64_t values = 1);

  /// The same for one element of a container. `edge` is the container's "[*]".
  void enter_element(const Edge& edge, const Type& type, const Element& element);

  void leave();

  void add_bytes(std::uint64_t bytes) { sizes_.add(row(), {.bytes = bytes}); }

  /// For a cost that is certain only later.
  void add_bytes(RowId row, std::uint64_t bytes) { sizes_.add(row, {.bytes = bytes}); }

  // For a reader that sums small, healthy values up by itself, and enters none of them.
  [[nodiscard]] RowId row_below(RowId parent, const Edge& edge, const Type& type);
  void add(RowId row, const Tally& tally) { sizes_.add(row, tally); }
  void set_type(RowId row, const Type& type) { sizes_.set_type(row, type); }
  void set_detail(RowId row, std::string_view detail) { sizes_.set_detail(row, detail); }
  void share(RowId owner, RowId holder);

  /// Says how many elements the current value holds.
  void add_items(std::uint64_t items);

  /// Says what the current value really is, where that is more exact than the type it was entered with.
  void set_type(const Type& type);

  /// A shape or the like, shown beside the type.
  void set_detail(std::string_view detail);

  /// The row that the current value is charged to.
  [[nodiscard]] RowId row() const { return rows_.back().id; }

  /// Says that the current value was already charged to `owner`.
  void share(RowId owner);

  /// The way from the root to the current value, both included.
  [[nodiscard]] std::span<const Step> steps() const { return steps_; }
  [[nodiscard]] std::size_t depth() const { return steps_.size(); }

  [[nodiscard]] const Edge& edge() const { return *steps_.back().edge; }

  /// Whether the current value is a member of a library's type, which the user cannot change.
  [[nodiscard]] bool in_library() const { return steps_.back().internal; }

  /// Whether the current row lies anywhere below such a member.
  [[nodiscard]] bool below_library() const { return below_library(row()); }

  void report(const Problem& problem) { report(place(), problem); }

  /// For a problem that is certain only later: keep the place, and report to it then.
  [[nodiscard]] Place place() const { return place_of(steps_); }
  void report(const Place& place, const Problem& problem) { log(place, problem); }

  /// The same, for a reader that keeps something for each finding.
  Logged log(const Place& place, const Problem& problem) {
    ++reported_[problem.code];
    return findings_.add(place, problem);
  }

  /// How often each code has been reported, before grouping and silencing.
  [[nodiscard]] const std::map<Code, std::uint64_t>& reported() const { return reported_; }

  /// Adds a note to the finding that was reported at `place`.
  void note(const Place& place, Code code, const std::string& text) { findings_.note(place, code, text); }

  [[nodiscard]] std::uint64_t total_bytes() const { return sizes_.total_bytes(); }

  /// Adds the findings on size. `large_capture_help` replaces the table's help for that code, if not empty.
  [[nodiscard]] Report finish(std::string_view large_capture_help = {});

  /// For each finding of the finished report, its Logged::example.
  [[nodiscard]] std::vector<std::optional<std::size_t>> examples() const { return findings_.examples(); }

 private:
  struct OpenRow {
    RowId id;
    bool own;      // False if the value has no row, and is charged to its parent's.
    bool element;  // It is bracketed as a possible outlier.
    std::uint64_t serial;
  };

  [[nodiscard]] bool is_library(const Type* type) const;
  [[nodiscard]] bool is_internal(const Edge& edge) const { return edge.name.empty() || is_library(edge.owner); }
  [[nodiscard]] bool below_library(RowId row) const;
  void push(const Step& step, RowId id, std::uint64_t values, bool element);
  void check_sizes(const SizeNode& tree, std::string_view large_capture_help);

  const Options* options_;
  std::string serializer_;
  Edge root_edge_;
  SizeTree sizes_;
  FindingLog findings_;
  std::map<Code, std::uint64_t> reported_;
  std::vector<Step> steps_;
  std::vector<OpenRow> rows_;  // One for each step.
  std::uint64_t serial_ = 0;
  std::forward_list<Type> heavy_types_;  // The types that findings on size point at.
};

}  // namespace shipscan::core
