#include "files/torch_zip.hpp"

#include <vector>

#include "files/names.hpp"
#include "files/pickle/machine.hpp"
#include "files/pickle/walker.hpp"

namespace shipscan::files {
namespace {

// Reads "NAME.pkl", whose storages are "NAME/KEY", and notes in `charged` which entries that took.
void read_pickle(const Source& source, const Zip& zip, const std::string& name, std::vector<bool>& charged,
                 Breakdown& breakdown) {
  const ZipEntry& pickled = *find_inner(zip, name + ".pkl");
  const std::unique_ptr<Source> content = open_entry(source, pickled);
  Stream stream(*content);
  pickle::Graph graph;
  const pickle::ValueId root = pickle::Machine(stream, graph).load();

  const std::string folder = name + "/";
  const auto key_of = [&folder](const ZipEntry& entry) { return std::string(inner_name(entry).substr(folder.size())); };
  pickle::Storages storages(breakdown);
  std::vector<const ZipEntry*> data;
  for (const ZipEntry& entry : zip.entries) {
    if (inner_name(entry).starts_with(folder) && storages.declare(key_of(entry), entry.cost)) data.push_back(&entry);
  }
  const std::uint64_t total = breakdown.total() + content->cost();
  pickle::charge(graph, root, storages, breakdown);
  storages.report_findings();
  charged[pickled.position] = true;
  for (const ZipEntry* entry : data) charged[entry->position] = storages.is_charged(key_of(*entry));
  breakdown.fill_to(total + storages.charged_bytes());
}

// Code has a file for each class, and is one row. The files that a user has added keep their names.
std::string row_name(const ZipEntry& entry) {
  const std::string_view name = inner_name(entry).empty() ? entry.name : inner_name(entry);
  const std::size_t slash = name.find('/');
  return quoted_segment(slash == std::string_view::npos || name.starts_with("extra/") ? name
                                                                                      : name.substr(0, slash + 1));
}

}  // namespace

bool is_torch_zip(const Zip& zip) {
  return find_inner(zip, "data.pkl") != nullptr &&
         (find_inner(zip, "version") != nullptr || find_inner(zip, ".data/version") != nullptr);
}

std::string read_torch_zip(const Source& source, const Zip& zip, Breakdown& breakdown) {
  const std::uint64_t total = breakdown.total() + source.cost(zip.range);
  std::vector<bool> charged(zip.entries.size());
  read_pickle(source, zip, "data", charged, breakdown);
  const bool script = find_inner(zip, "constants.pkl") != nullptr;
  if (script) {
    const Breakdown::Row constants = breakdown.open("[constants]", "tuple");
    read_pickle(source, zip, "constants", charged, breakdown);
  }

  const Breakdown::Row archive = breakdown.open("[archive]", "zip headers and other entries");
  for (const ZipEntry& entry : zip.entries) {
    constexpr std::uint64_t kSmallestNamed = 100;  // Versions and the like are not worth a row.
    if (charged[entry.position] || entry.stored_bytes < kSmallestNamed) continue;
    breakdown.add(row_name(entry), "zip entry", entry.cost);
  }
  breakdown.fill_to(total);
  return script ? "TorchScript" : "torch.save";
}

}  // namespace shipscan::files
