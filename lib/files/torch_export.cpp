#include "files/torch_export.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "files/formats.hpp"
#include "files/names.hpp"
#include "files/pickle/storages.hpp"
#include "files/zip_folder.hpp"

namespace shipscan::files {
namespace {

struct ScalarType {
  int number;
  std::string_view name;
  std::uint64_t item_size;
};

constexpr auto kScalarTypes = std::to_array<ScalarType>({
    {0, "", 1},
    {1, "uint8", 1},
    {2, "int8", 1},
    {3, "int16", 2},
    {4, "int32", 4},
    {5, "int64", 8},
    {6, "float16", 2},
    {7, "float32", 4},
    {8, "float64", 8},
    {9, "complex32", 4},
    {10, "complex64", 8},
    {11, "complex128", 16},
    {12, "bool", 1},
    {13, "bfloat16", 2},
    {28, "uint16", 2},
    {29, "float8_e4m3fn", 1},
    {30, "float8_e5m2", 1},
    {31, "float8_e4m3fnuz", 1},
    {32, "float8_e5m2fnuz", 1},
});

// A weight or a constant.
struct Payload {
  std::string name;
  const ZipEntry* entry;
  std::optional<pickle::View> view;  // None if the entry is a torch.save file, as for a subclass of Tensor.
  bool parameter;
};

// [{"as_int": 3}, ...]
std::vector<std::uint64_t> numbers_in(const nlohmann::json& list) {
  if (list.size() > kMostDimensions) throw OverLimit(kMostDimensions, "dimensions");
  std::vector<std::uint64_t> numbers;
  for (const nlohmann::json& each : list) numbers.push_back(each.at("as_int").get<std::uint64_t>());
  return numbers;
}

pickle::View view_from(const nlohmann::json& meta, const ZipEntry& entry) {
  const auto known = std::ranges::find(kScalarTypes, meta.at("dtype").get<std::int64_t>(), &ScalarType::number);
  const ScalarType& type = known == kScalarTypes.end() ? kScalarTypes.front() : *known;
  const nlohmann::json& device = meta.at("device");
  std::string place = printable(device.at("type").get<std::string>(), 32);
  if (device.contains("index") && device.at("index").is_number()) place += ":" + device.at("index").dump();
  return pickle::make_view({entry.name, type.name, type.item_size, entry.content_bytes, place},
                           numbers_in(meta.at("sizes")), numbers_in(meta.at("strides")));
}

class ExportReader {
 public:
  ExportReader(const Source& source, const Zip& zip, Breakdown& breakdown)
      : source_(source), breakdown_(breakdown), storages_(breakdown), charged_(zip.entries.size()) {
    for (const ZipEntry& entry : zip.entries) entries_.emplace(inner_name(entry), &entry);
    storages_.set_device_help("export the model from the CPU");
  }

  // "data/weights/MODEL_weights_config.json" names the entries beside it, and likewise for constants.
  std::vector<bool> charge_payloads() {
    for (const std::string kind : {"weights", "constants"}) {
      const std::string folder = "data/" + kind + "/";
      const std::string ending = "_" + kind + "_config.json";
      for (const auto& [name, entry] : entries_) {
        if (!name.starts_with(folder) || !name.ends_with(ending)) continue;
        const std::string_view model = name.substr(folder.size(), name.size() - folder.size() - ending.size());
        charge_model(model, payloads_in(*entry, folder));
      }
    }
    storages_.report_findings();
    return charged_;
  }

 private:
  // Without a table that can be understood, the entries are shown under their own names.
  [[nodiscard]] std::vector<Payload> payloads_in(const ZipEntry& table, const std::string& folder) const {
    const std::unique_ptr<Source> content = open_entry(source_, table);
    if (content->reach(kLongestTensorTable + 1) > kLongestTensorTable) return {};
    std::vector<Payload> payloads;
    try {
      const auto document = nlohmann::json::parse(content->read(0, content->size()));
      for (const auto& item : document.at("config").items()) {
        const nlohmann::json& fields = item.value();
        const std::string path = folder + fields.at("path_name").get<std::string>();
        const auto entry = entries_.find(path);
        if (entry == entries_.end()) throw Damaged("the data of '" + printable(path) + "' is not in the file");
        payloads.push_back({item.key(), entry->second, std::nullopt, fields.at("is_param").get<bool>()});
        if (!fields.at("use_pickle").get<bool>())
          payloads.back().view = view_from(fields.at("tensor_meta"), *entry->second);
      }
    } catch (const nlohmann::json::exception&) {
      return {};
    }
    std::ranges::stable_sort(payloads, {}, [](const Payload& each) { return each.entry->room.begin; });
    return payloads;
  }

  // torch.export.save calls its one program "model". An archive from package_pt2() can have several.
  void charge_model(std::string_view model, const std::vector<Payload>& payloads) {
    if (model == "model" || payloads.empty()) return charge_all(payloads);
    const Breakdown::Row row = breakdown_.open(quoted_segment(model), "exported program");
    charge_all(payloads);
  }

  void charge_all(const std::vector<Payload>& payloads) {
    const bool named = breakdown_.may_name(payloads.size());
    for (const Payload& payload : payloads) {
      const Breakdown::Row row = breakdown_.open_array(
          {position_++, payload.name}, payload.parameter ? "torch.nn.Parameter" : "torch.Tensor", named);
      const bool first = !charged_[payload.entry->position];
      charged_[payload.entry->position] = true;
      if (payload.view) {
        storages_.declare(payload.entry->name, first ? payload.entry->cost : 0);
        breakdown_.recorder().set_detail(payload.view->detail);
        storages_.hold(*payload.view, 1);
      } else if (first) {
        charge_saved(*open_entry(source_, *payload.entry));
      }
    }
  }

  // A constant of a custom class can be in a format of its own.
  void charge_saved(const Source& content) {
    const std::uint64_t total = breakdown_.total() + content.cost();
    try {
      read_file(content, breakdown_);
    } catch (const OverLimit&) {
      throw;
    } catch (const Unsupported&) {
      breakdown_.fill_to(total);
    }
  }

  const Source& source_;
  Breakdown& breakdown_;
  pickle::Storages storages_;
  std::map<std::string_view, const ZipEntry*> entries_;
  std::vector<bool> charged_;
  std::uint64_t position_ = 0;
};

// Up to PyTorch 2.7 the archive has no folder, and its weights are one torch.save file.
bool is_flat_export(const Zip& zip) {
  return std::ranges::count(zip.entries, "serialized_exported_program.json", &ZipEntry::name) != 0;
}

}  // namespace

bool is_torch_export(const Zip& zip) {
  return is_flat_export(zip) ||
         (find_inner(zip, "archive_format") != nullptr && find_inner(zip, "archive_version") != nullptr);
}

void read_torch_export(const Source& source, const Zip& zip, Breakdown& breakdown) {
  const std::uint64_t total = breakdown.total() + source.cost(zip.range);
  breakdown.recorder().set_type(breakdown.type("torch.export"));
  const std::vector<bool> charged = ExportReader(source, zip, breakdown).charge_payloads();
  charge_other_entries(source, zip, charged, !is_flat_export(zip), total, breakdown);
}

}  // namespace shipscan::files
