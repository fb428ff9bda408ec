#include "files/folder.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "core/units.hpp"
#include "files/formats.hpp"
#include "files/names.hpp"
#include "files/refusals.hpp"
#include "files/shard_index.hpp"
#include "platform/file.hpp"
#include "platform/path.hpp"

namespace shipscan::files {
namespace {

namespace fs = std::filesystem;

using Identity = platform::FileIdentity;

// A folder with more entries is a data set. Its smaller entries are added up without being opened.
constexpr std::size_t kMostOpened = 1000;

// The first files can name some arrays however small their share is.
constexpr std::size_t kFavouredFiles = 24;
constexpr std::size_t kFavouredArrays = 64;

struct Entry {
  std::string name;
  bool folder = false;
  bool link = false;
  Identity identity{};
  std::uint64_t bytes = 0;  // 0 for a second name of one file.
  std::uint64_t files = 0;
  std::vector<Entry> entries{};  // Biggest first.
};

class FolderReader {
 public:
  FolderReader(Breakdown& breakdown, const std::function<void(std::uint64_t, std::uint64_t)>& progress)
      : breakdown_(breakdown), recorder_(breakdown.recorder()), progress_(progress) {}

  void read(const fs::path& path) {
    Entry root{.name = "", .folder = true};
    list(path, root, 0);
    count(root, false);
    count(root, true);
    if (root.files == 0) throw Unreadable("the folder holds no files");
    total_ = root.bytes;
    charge_folder(path, root);
  }

 private:
  // Links to files are followed, as in a model hub's cache. Links to folders are not: they can lead anywhere.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is capped
  static void list(const fs::path& path, Entry& folder, std::size_t depth) {
    if (depth > kDeepestFolder) throw OverLimit(kDeepestFolder, "levels of folders");
    std::error_code error;
    for (fs::directory_iterator each(path, error); !error && each != fs::directory_iterator(); each.increment(error)) {
      std::error_code gone;
      const platform::FileStatus status = platform::status_of(each->path(), gone);
      if (gone) continue;
      Entry entry{each->path().filename().string(), status.folder, platform::is_link(*each), status.identity};
      if (entry.folder ? entry.link : !status.regular) continue;
      if (entry.folder) list(each->path(), entry, depth + 1);
      if (!entry.folder) entry.bytes = status.bytes;
      folder.entries.push_back(std::move(entry));
    }
    if (error) throw Unreadable("cannot list '" + printable(path.string()) + "': " + error.message());
    std::ranges::sort(folder.entries, {}, &Entry::name);
  }

  // A file with several names counts once. Symbolic links have a second pass, so that the file's own name comes first.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the listing
  void count(Entry& folder, bool links) {
    folder.bytes = folder.files = 0;
    for (Entry& entry : folder.entries) {
      if (entry.folder) count(entry, links);
      if (!entry.folder && entry.link == links && !counted_.insert(entry.identity).second) entry.bytes = 0;
      folder.bytes += entry.bytes;
      folder.files += entry.folder ? entry.files : 1;
    }
    if (links) std::ranges::stable_sort(folder.entries, std::greater{}, &Entry::bytes);
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the listing
  void charge_folder(const fs::path& path, const Entry& folder) {
    recorder_.set_type(breakdown_.type("folder"));
    recorder_.set_detail(core::format_count(folder.files, "file"));
    const ShardIndex shards(path);
    for (std::size_t i = 0; i < folder.entries.size(); ++i) {
      const Entry& entry = folder.entries[i];
      if (i >= kMostOpened) {
        const Breakdown::Row row = breakdown_.open("[*]", "file");
        recorder_.add_bytes(entry.bytes);
        continue;
      }
      const Breakdown::Row row = breakdown_.open(quoted_segment(entry.name), "file");
      if (entry.folder) {
        charge_folder(path / platform::path_of(entry.name), entry);
      } else if (entry.bytes > 0) {
        rows_.emplace(entry.identity, recorder_.row());
        charge_file(path / platform::path_of(entry.name), entry, shards);
      } else if (rows_.contains(entry.identity)) {
        recorder_.share(rows_.at(entry.identity));
      }
    }
  }

  void charge_file(const fs::path& path, const Entry& file, const ShardIndex& shards) {
    const std::uint64_t before = breakdown_.total();
    // The size tree has room for only so many arrays, and the biggest files get the most of it.
    const double share = static_cast<double>(file.bytes) / static_cast<double>(total_);
    const std::size_t floor = rows_.size() <= kFavouredFiles ? kFavouredArrays : 0;
    breakdown_.set_allowance(std::max(floor, static_cast<std::size_t>(share * Breakdown::kNamedArrays)));
    try {
      const Source source(path, [&](std::uint64_t done) { progress_(std::min(before + done, total_), total_); });
      if (!shards.charge(file.name, source, breakdown_)) read_file(source, breakdown_);
    } catch (const OverLimit& error) {
      recorder_.report({Code::estimated_size, std::string("this file is not broken down: ") + error.what(),
                        "save it in smaller parts"});
    } catch (const Unsupported& error) {
      // A checkpoint has its settings and vocabularies too.
      const std::string_view cause = error.what();
      if (cause.starts_with("compressed with")) recorder_.set_detail(cause.substr(0, cause.find(',')));
    } catch (const Unreadable& error) {
      recorder_.report({Code::load_fails, error.what(), "fetch or save this file again"});
    }
    breakdown_.fill_to(std::max(breakdown_.total(), before + file.bytes));  // It may have grown since it was listed.
    progress_(std::min(breakdown_.total(), total_), total_);
  }

  Breakdown& breakdown_;
  core::Recorder& recorder_;
  const std::function<void(std::uint64_t, std::uint64_t)>& progress_;
  std::uint64_t total_ = 0;
  std::set<Identity> counted_;
  std::map<Identity, core::RowId> rows_;
};

}  // namespace

void read_folder(const fs::path& path, Breakdown& breakdown,
                 const std::function<void(std::uint64_t done, std::uint64_t total)>& progress) {
  FolderReader(breakdown, progress).read(path);
}

}  // namespace shipscan::files
