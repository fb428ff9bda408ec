#include "files/zip_folder.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/units.hpp"
#include "files/members.hpp"

namespace shipscan::files {
namespace {

// Some of Windows' tools write backslashes.
bool is_file(const ZipEntry& entry) { return !entry.name.ends_with('/') && !entry.name.ends_with('\\'); }

}  // namespace

void read_zip_folder(const Source& source, const Zip& zip, Breakdown& breakdown) {
  const auto files = static_cast<std::uint64_t>(std::ranges::count_if(zip.entries, is_file));
  breakdown.recorder().set_type(breakdown.type("zip"));
  breakdown.recorder().set_detail(core::format_count(files, "file"));
  const std::uint64_t total = breakdown.total() + source.cost(zip.range);
  charge_other_entries(source, zip, std::vector<bool>(zip.entries.size()), false, total, breakdown);
}

void charge_other_entries(const Source& source, const Zip& zip, const std::vector<bool>& charged, bool rooted,
                          std::uint64_t total, Breakdown& breakdown) {
  std::vector<Member> members;
  std::vector<const ZipEntry*> entries;
  for (const ZipEntry& entry : zip.entries) {
    if (charged[entry.position] || !is_file(entry)) continue;
    source.budget().spend_member();
    std::string path(rooted && !inner_name(entry).empty() ? inner_name(entry) : entry.name);
    std::ranges::replace(path, '\\', '/');
    members.push_back({std::move(path), entry.cost});
    entries.push_back(&entry);
  }
  charge_members(source, members, [&](std::size_t index) { return open_entry(source, *entries[index]); }, breakdown);
  breakdown.add("[archive]", "zip headers", total - breakdown.total());
}

}  // namespace shipscan::files
