#include "files/npz.hpp"

#include <algorithm>

#include "core/units.hpp"
#include "files/names.hpp"
#include "files/npy.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::string_view kSuffix = ".npy";

bool is_array(const ZipEntry& entry) { return entry.name.ends_with(kSuffix); }

}  // namespace

// Some tools add a small file to an npz. A zipped folder that happens to hold an array is something else.
bool is_npz(const Zip& zip) {
  std::uint64_t arrays = 0;
  std::uint64_t others = 0;
  for (const ZipEntry& entry : zip.entries) {
    if (!is_array(entry) && entry.name.find('/') != std::string::npos) return false;
    (is_array(entry) ? arrays : others) += entry.stored_bytes;
  }
  return zip.entries.empty() || arrays > others;
}

void read_npz(const Source& source, const Zip& zip, Breakdown& breakdown) {
  const auto arrays = static_cast<std::uint64_t>(std::ranges::count_if(zip.entries, is_array));
  breakdown.recorder().set_type(breakdown.type("npz"));
  breakdown.recorder().set_detail(core::format_count(arrays, "array"));
  const std::uint64_t end = breakdown.total() + source.cost(zip.range);
  const bool named = breakdown.may_name(zip.entries.size());
  for (const ZipEntry& entry : zip.entries) {
    std::string_view key = entry.name;
    if (is_array(entry)) key.remove_suffix(kSuffix.size());
    const Breakdown::Row row = breakdown.open_array({entry.position, key}, "file", named);
    if (!is_array(entry)) {
      breakdown.recorder().add_bytes(entry.cost);
      continue;
    }
    const std::unique_ptr<Source> content = open_entry(source, entry);
    const std::uint64_t total = breakdown.total() + content->cost();
    Stream stream(*content);
    if (!is_npy(stream.peek(8))) throw Damaged("the zip entry '" + printable(entry.name) + "' is not an npy file");
    read_npy(stream, breakdown, true);
    breakdown.fill_to(total);
  }
  breakdown.add("[archive]", "zip headers", end - breakdown.total());
}

}  // namespace shipscan::files
