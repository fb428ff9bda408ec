#include "files/torch_package.hpp"

#include <optional>
#include <string>
#include <vector>

#include "files/names.hpp"
#include "files/pickle/machine.hpp"
#include "files/pickle/walker.hpp"
#include "files/zip_folder.hpp"

namespace shipscan::files {
namespace {

// ".data/3.storage" has the key "3".
std::optional<std::string> storage_key(const ZipEntry& entry) {
  constexpr std::string_view kFolder = ".data/";
  constexpr std::string_view kExtension = ".storage";
  const std::string_view name = inner_name(entry);
  if (!name.starts_with(kFolder) || !name.ends_with(kExtension)) return std::nullopt;
  return std::string(name.substr(kFolder.size(), name.size() - kFolder.size() - kExtension.size()));
}

// A resource can have any name, and save_binary() any content. False, and charges nothing, unless it is one pickle.
bool charge_pickle(const Source& source, const ZipEntry& entry, pickle::Storages& storages, Breakdown& breakdown) {
  const std::unique_ptr<Source> content = open_entry(source, entry);
  Stream stream(*content);
  if (stream.peek(1) != "\x80") return false;
  pickle::Graph graph;
  pickle::ValueId root = pickle::kNothing;
  try {
    root = pickle::Machine(stream, graph).load();
  } catch (const Unreadable&) {
    return false;  // It is then read as any other file, and its row says what is wrong with it, if anything is.
  }
  if (!stream.at_end()) return false;
  const Breakdown::Row row = breakdown.open(quoted_segment(inner_name(entry)), "pickle");
  const std::uint64_t before = breakdown.total() - storages.charged_bytes();
  pickle::charge(graph, root, storages, breakdown);
  breakdown.fill_to(before + storages.charged_bytes() + content->cost());
  return true;
}

}  // namespace

bool is_torch_package(const Zip& zip) { return find_inner(zip, ".data/extern_modules") != nullptr; }

void read_torch_package(const Source& source, const Zip& zip, Breakdown& breakdown) {
  const std::uint64_t total = breakdown.total() + source.cost(zip.range);
  breakdown.recorder().set_type(breakdown.type("torch.package"));
  pickle::Storages storages(breakdown);
  std::vector<bool> charged(zip.entries.size());
  for (const ZipEntry& entry : zip.entries) {
    if (const auto key = storage_key(entry)) charged[entry.position] = storages.declare(*key, entry.cost);
  }
  for (const ZipEntry& entry : zip.entries) {
    if (charged[entry.position] || inner_name(entry).starts_with(".data/ts_code/code/")) continue;
    charged[entry.position] = charge_pickle(source, entry, storages, breakdown);
  }
  storages.report_findings();
  charge_other_entries(source, zip, charged, true, total, breakdown);
}

}  // namespace shipscan::files
