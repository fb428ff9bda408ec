// Collects problems into findings: every cause once.
#pragma once

#include <shipscan/options.hpp>
#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/labels.hpp"
#include "core/left_out.hpp"
#include "core/path.hpp"
#include "core/place.hpp"

namespace shipscan::core {

/// What has become of a problem.
struct Logged {
  bool kept = false;  ///< False if it is left out.

  /// Set if a finding that stands now takes its path from this value: the first that it counts, or one that is nearer
  /// to the start of a recursive structure. A later value with the same number replaces it.
  std::optional<std::size_t> example{};
};

/// "`db` is captured at train.py:41".
[[nodiscard]] std::string note_on(const Location& location);

class FindingLog {
 public:
  /// Throws std::invalid_argument if the options silence an unknown code or a malformed path.
  explicit FindingLog(const Options& options);

  /// Of each code, and as many again that are silenced. Further problems are only counted.
  static constexpr std::size_t kMostFindings = 100;

  Logged add(const Place& place, const Problem& problem);
  void note(const Place& place, Code code, const std::string& text);

  /// Whether a finding with this code stands at this path.
  [[nodiscard]] bool has(const std::string& path, Code code) const;

  /// The findings that stand, or those that were silenced.
  [[nodiscard]] std::vector<Finding> findings(bool silenced) const;

  /// For each finding that stands, in the order of a Report, its Logged::example. Those that are left out have none.
  [[nodiscard]] std::vector<std::optional<std::size_t>> examples() const;

 private:
  struct Entry {
    Place place;  // Segments on which the values differ have become "[*]".
    Problem problem;
    std::size_t example = 0;  // The entry that `place` comes from.
    bool silenced = false;
    bool in_chain = false;
    std::uint64_t count = 0;
    std::vector<std::string> latest;  // The segments of the latest value counted.
    std::vector<std::string> notes;
    bool more_notes = false;
  };
  // A library object's errors share an entry, and so do its warnings; elsewhere each code has its own.
  using Key = std::tuple<std::string, bool, std::string_view>;
  struct Quota {
    std::size_t used = 0;
    LeftOut left_out;
  };

  [[nodiscard]] bool is_silenced(const Place& place, Code code) const;
  [[nodiscard]] Key key_of(const Place& place, Code code) const;
  [[nodiscard]] Entry* chain_for(const Place& place, Code code, bool silenced);
  static void add_note(Entry& entry, std::string text, bool first);
  static Logged count_value(Entry& entry, const Place& place);
  static void add_inner_cause(Entry& entry, const Place& place, const Problem& problem);
  [[nodiscard]] std::vector<Entry> one_for_each_object(bool silenced) const;
  [[nodiscard]] std::vector<Entry> one_for_each_chain(bool silenced) const;
  [[nodiscard]] Finding finding_for(const Entry& entry) const;

  bool source_lines_;
  std::vector<Code> silenced_codes_;
  std::vector<PathPattern> silenced_paths_;
  std::vector<Entry> entries_;
  std::map<Key, std::size_t> by_key_;
  std::map<std::pair<Code, bool>, Quota> quotas_;  // By code, and whether it is silenced.
};

}  // namespace shipscan::core
