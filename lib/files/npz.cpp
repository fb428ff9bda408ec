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

bool is_npz(const Zip& zip) { return zip.entries.empty() || std::ranges::any_of(zip.entries, is_array); }

void read_npz(const Source& source, const Zip& zip, Breakdown& breakdown) {
  const auto arrays = static_cast<std::uint64_t>(std::ranges::count_if(zip.entries, is_array));
  breakdown.recorder().set_type(breakdown.type("npz"));
  breakdown.recorder().set_detail(core::format_count(arrays, "array"));
  const std::uint64_t end = breakdown.total() + zip.range.size();
  const bool named = breakdown.may_name(zip.entries.size());
  for (const ZipEntry& entry : zip.entries) {
    std::string_view key = entry.name;
    if (is_array(entry)) key.remove_suffix(kSuffix.size());
    const std::uint64_t total = breakdown.total() + entry.stored_bytes;
    const Breakdown::Row row = breakdown.open_array({entry.position, key}, "file", named);
    if (is_array(entry)) {
      Stream stream = open_entry(source, entry);
      if (!is_npy(stream.peek(8))) throw Damaged("the zip entry '" + printable(entry.name) + "' is not an npy file");
      read_npy(stream, breakdown, true);
    }
    breakdown.fill_to(total);
  }
  breakdown.add("[archive]", "zip headers", end - breakdown.total());
}

}  // namespace shipscan::files
