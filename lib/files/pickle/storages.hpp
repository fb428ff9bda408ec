// The torch storages of one file. Each is charged to the first tensor that shows it, and checked once all are known.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "files/breakdown.hpp"
#include "files/pickle/torch.hpp"

namespace shipscan::files::pickle {

class Storages {
 public:
  /// The current row is the file's.
  explicit Storages(Breakdown& breakdown) : breakdown_(&breakdown), file_(breakdown.recorder().place()) {}

  /// Says what the storage with this key costs in the file, outside the pickle. False if the key is taken.
  bool declare(const std::string& key, std::uint64_t cost) { return declared_.try_emplace(key, Storage{cost}).second; }

  /// For a pickle by itself, such as one taken out of an archive, whose storages are elsewhere.
  void allow_missing() { may_be_missing_ = true; }

  /// For a format whose loader has no map_location.
  void set_device_help(std::string_view help) { device_help_ = help; }

  /// The current value, which is `depth` values deep, holds the view. Throws Damaged if its storage is missing.
  void hold(const View& view, std::size_t depth);

  [[nodiscard]] bool is_charged(const std::string& key) const;

  /// What the declared storages that have been charged so far cost.
  [[nodiscard]] std::uint64_t charged_bytes() const { return charged_bytes_; }

  void report_findings();

 private:
  struct Storage {
    std::uint64_t cost = 0;
    std::optional<core::RowId> row{};
    std::uint64_t bytes = 0;
    std::uint64_t shown = 0;
  };
  struct Suspect {
    const Storage* storage;
    core::Place place;
    std::string detail;
    bool repeated;
  };
  struct Device {
    core::Place place;  // What the paths of all its tensors have in common.
    std::uint64_t storages = 0;
    std::uint64_t bytes = 0;
    bool embedded = false;
  };

  Storage& find(const StorageId& id);
  void note_device(const StorageId& id, const core::Place& place);

  Breakdown* breakdown_;
  core::Place file_;
  bool may_be_missing_ = false;
  std::string_view device_help_ = "save copies on the CPU, or load with map_location=\"cpu\"";
  std::uint64_t charged_bytes_ = 0;
  std::map<std::string, Storage> declared_;
  std::map<ValueId, Storage> embedded_;
  std::set<std::pair<std::string, std::uint64_t>> embedded_keys_;
  std::vector<Suspect> suspects_;
  std::map<std::string, Device> devices_;
};

}  // namespace shipscan::files::pickle
