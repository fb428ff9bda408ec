// The report of a file in the making: a Recorder, and the types and edges that it points at.
#pragma once

#include <shipscan/options.hpp>
#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "core/recorder.hpp"

namespace shipscan::files {

class Breakdown {
 public:
  /// A row that is current for as long as this lives.
  class [[nodiscard]] Row {
   public:
    explicit Row(core::Recorder& recorder) : recorder_(&recorder) {}
    Row(const Row&) = delete;
    Row& operator=(const Row&) = delete;
    ~Row() { recorder_->leave(); }

   private:
    core::Recorder* recorder_;
  };

  /// Arrays with rows of their own in one report. The rest of the size tree's rows are left for all else.
  static constexpr std::size_t kNamedArrays = 8000;

  Breakdown(Options options, const std::string& name);

  [[nodiscard]] core::Recorder& recorder() { return recorder_; }

  const core::Type& type(std::string_view name, bool library = false);
  const core::Edge& edge(std::string_view name, const core::Type* owner = nullptr);
  [[nodiscard]] const core::Edge& any_element() const { return any_element_; }

  Row open(std::string_view name, std::string_view type_name);

  /// One of a file's arrays: a row of its own if `named` and the key may be shown, else an element of "[*]".
  Row open_array(const core::Element& element, std::string_view type_name, bool named);

  /// A row with no children.
  void add(std::string_view name, std::string_view type_name, std::uint64_t bytes);

  /// Charges the elements of the current array, apart from what describes them.
  void add_data(std::uint64_t bytes);

  /// Charges the current row with what it takes to make the report's total `total`.
  void fill_to(std::uint64_t total);

  [[nodiscard]] std::uint64_t total() const { return recorder_.total_bytes(); }

  /// Whether `count` arrays in the current row can each have a row. If so, they are taken from the allowance.
  bool may_name(std::size_t count);
  [[nodiscard]] std::size_t allowance() const { return allowance_; }
  void set_allowance(std::size_t arrays) { allowance_ = arrays; }

  [[nodiscard]] Report finish(std::string format);

 private:
  Options options_;
  std::map<std::string, core::Type, std::less<>> types_;
  std::map<const core::Type*, std::map<std::string, core::Edge, std::less<>>> edges_;
  core::Type array_{.name = "data", .library = true};
  core::Edge data_{"data", &array_};
  core::Edge any_element_{"[*]"};
  core::Recorder recorder_;
  std::size_t allowance_ = kNamedArrays;
  std::set<core::RowId> allowed_;
};

}  // namespace shipscan::files
