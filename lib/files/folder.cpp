#include "files/folder.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "core/units.hpp"
#include "files/file_tree.hpp"
#include "files/names.hpp"
#include "files/refusals.hpp"
#include "platform/file.hpp"
#include "platform/path.hpp"

namespace shipscan::files {
namespace {

namespace fs = std::filesystem;

// Links to files are followed, as in a model hub's cache. Links to folders are not: they can lead anywhere.
// NOLINTNEXTLINE(misc-no-recursion): the depth is capped
void list_folder(const fs::path& path, Entry& folder, std::size_t depth) {
  if (depth > kDeepestFolder) throw OverLimit(kDeepestFolder, "levels of folders");
  std::error_code error;
  for (fs::directory_iterator each(path, error); !error && each != fs::directory_iterator(); each.increment(error)) {
    std::error_code gone;
    const platform::FileStatus status = platform::status_of(each->path(), gone);
    if (gone) continue;
    Entry entry{each->path().filename().string(), status.folder, platform::is_link(*each), status.identity};
    if (entry.folder ? entry.link : !status.regular) continue;
    if (entry.folder) list_folder(each->path(), entry, depth + 1);
    if (!entry.folder) entry.bytes = status.bytes;
    folder.entries.push_back(std::move(entry));
  }
  if (error) throw Unreadable("cannot list '" + printable(path.string()) + "': " + error.message());
  std::ranges::sort(folder.entries, {}, &Entry::name);
}

}  // namespace

void read_folder(const fs::path& path, Breakdown& breakdown,
                 const std::function<void(std::uint64_t done, std::uint64_t total)>& progress) {
  FileTree tree;
  list_folder(path, tree.root, 0);
  add_up(tree);
  if (tree.root.files == 0) throw Unreadable("the folder holds no files");
  const std::uint64_t total = tree.root.bytes;
  tree.open = [&](const std::string& inner, const Entry& /*file*/) {
    const auto reached = [&, before = breakdown.total()](std::uint64_t done) {
      progress(std::min(before + done, total), total);
    };
    reached(0);
    return std::make_unique<FileSource>(path / platform::path_of(inner), reached);
  };
  breakdown.recorder().set_type(breakdown.type("folder"));
  breakdown.recorder().set_detail(core::format_count(tree.root.files, "file"));
  charge_tree(tree, breakdown);
  progress(total, total);
}

}  // namespace shipscan::files
