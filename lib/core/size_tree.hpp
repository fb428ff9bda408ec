// Accumulates bytes in rows that stand for places in types, so memory grows with the types and not with the data.
#pragma once

#include <shipscan/report.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/labels.hpp"

namespace shipscan::core {

using RowId = std::uint32_t;

struct Tally {
  std::uint64_t bytes = 0;   ///< Without the children's.
  std::uint64_t values = 0;  ///< How many values were entered.
  std::uint64_t items = 0;   ///< How many elements they hold.

  Tally& operator+=(const Tally& other);
  Tally& operator-=(const Tally& other);
};

/// What one element added to one row.
struct Share {
  RowId row;
  Tally tally;
  std::vector<const Type*> types;  ///< Those that it met behind the declared one.
  std::string detail;
};

struct TypeMet {
  const Type* type;
  std::uint64_t serial;  ///< Of the latest element that had been opened when it was last met.
};

/// A big element, remembered in case it dwarfs its siblings.
struct BigElement {
  std::string name;
  std::uint64_t start;  ///< The running total when it was entered. Nested elements start within its bytes.
  std::uint64_t bytes;
  std::vector<Share> shares;
};

struct Row {
  explicit Row(std::pmr::memory_resource* arena) : actual(arena), children(arena), routes(arena) {}

  std::string name;
  SizeNode::Kind kind = SizeNode::Kind::named;
  RowId parent = 0;
  std::uint32_t depth = 0;
  const Edge* edge = nullptr;
  const Type* declared = nullptr;
  std::pmr::vector<TypeMet> actual;  ///< The latest few types met behind the declared one.
  std::string detail;                ///< Of the latest value.
  bool details_differ = false;
  Tally tally;
  std::uint64_t saved_for = 0;                      ///< The latest element for which `tally` went on the trail.
  std::pair<const Edge*, std::uint64_t> counted{};  ///< The edge and the holder of the latest value.
  std::pmr::vector<RowId> children;
  std::pmr::vector<std::pair<const Edge*, RowId>> routes;  ///< Edges taken from here, in the order first met.
  std::size_t next_route = 0;
  std::vector<RowId> holders;
  std::vector<BigElement> big_elements;  ///< Biggest first.
};

class SizeTree {
 public:
  static constexpr RowId kRoot = 0;

  /// A smaller element never gets a row of its own, so a reader may record many of those at once.
  static constexpr std::uint64_t kBigElementBytes = 4096;

  SizeTree(std::string root_name, const Type& root_type);

  /// The row for `edge` below `parent`. An edge that recurs leads back to its earlier row, and past the limits on the
  /// tree's size it leads to `parent` itself.
  RowId row_for(RowId parent, const Edge& edge, const Type& type, SizeNode::Kind kind);

  /// A row for one key of a dictionary, unless `parent` has so many that they must be data rather than fields.
  std::optional<RowId> row_for_key(RowId parent, const std::string& name, const Type& type);

  void add(RowId row, const Tally& tally);

  /// Two edges of one name from one `holder`, such as a module's member and its registered parameter, are one value.
  void count_values(RowId row, std::uint64_t values, const Edge& edge, std::uint64_t holder);

  void set_type(RowId row, const Type& type);
  void set_detail(RowId row, std::string_view detail);
  void add_holder(RowId owner, RowId holder);

  /// Bracket one element of the folded row `row`, so that it can get its own row if it turns out to be an outlier.
  void open_element();
  void close_element(RowId row, const Element& element);

  [[nodiscard]] const Row& row(RowId id) const { return rows_[id]; }
  [[nodiscard]] std::uint64_t total_bytes() const { return total_; }

  /// Gives outliers their own rows and sums the tree up. Nothing may be added afterwards.
  [[nodiscard]] SizeNode finish();

  /// The row behind a child of the finished tree.
  [[nodiscard]] RowId child(RowId parent, const std::string& name) const { return by_name_.at({parent, name}); }

 private:
  struct Saved {
    RowId row;
    Tally tally;
    std::uint64_t saved_for;
  };
  struct OpenElement {
    std::uint64_t serial;
    std::uint64_t start;
    std::size_t trail_start;
  };

  [[nodiscard]] RowId earlier_row(RowId parent, const Edge& edge) const;
  [[nodiscard]] bool has_room(RowId parent, const std::string& name) const;
  RowId child_named(RowId parent, const std::string& name, const Type& type, SizeNode::Kind kind);
  void remember(RowId row, const Element& element, const OpenElement& open);
  void split_outliers(RowId folded);
  void name_sole_element(RowId folded, const std::string& name);
  void move_out(RowId folded, const BigElement& element);
  [[nodiscard]] std::uint64_t subtree_bytes(RowId root) const;
  [[nodiscard]] std::string path_of(RowId id) const;
  void fill(SizeNode& node, RowId id, std::span<const std::uint64_t> subtree_bytes);

  // Rows are never freed one by one, and those of a small closure need no allocation at all.
  static constexpr std::size_t kRoomInPlace = 6144;
  alignas(std::max_align_t) std::array<std::byte, kRoomInPlace> room_;
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size(), std::pmr::new_delete_resource()};

  std::pmr::deque<Row> rows_{&arena_};                                         // A parent comes before its children.
  std::pmr::map<std::pair<RowId, std::string_view>, RowId> by_name_{&arena_};  // The names are the rows' own.
  std::uint64_t total_ = 0;

  // The first change to a row within an element saves the row's tally, so the element's shares are a subtraction away.
  std::vector<Saved> trail_;
  std::vector<OpenElement> open_;
  std::uint64_t serial_ = 0;
};

}  // namespace shipscan::core
