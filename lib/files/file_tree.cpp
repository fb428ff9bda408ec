#include "files/file_tree.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/units.hpp"
#include "files/formats.hpp"
#include "files/names.hpp"
#include "files/refusals.hpp"
#include "files/shard_index.hpp"

namespace shipscan::files {
namespace {

// A folder with more entries is a data set. Its smaller entries are added up without being opened.
constexpr std::size_t kMostOpened = 1000;

// The first files can name some arrays however small their share is.
constexpr std::size_t kFavouredFiles = 24;
constexpr std::size_t kFavouredArrays = 64;

// Symbolic links have a second pass, so that the file's own name comes first.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, whose depth is capped
void count_files(Entry& folder, bool links, bool in_order, std::set<Identity>& counted) {
  folder.bytes = folder.files = 0;
  for (Entry& entry : folder.entries) {
    if (entry.folder) count_files(entry, links, in_order, counted);
    if (!entry.folder && entry.link == links && !counted.insert(entry.identity).second) entry.bytes = 0;
    folder.bytes += entry.bytes;
    folder.files += entry.folder ? entry.files : 1;
  }
  if (!links) return;
  std::ranges::stable_sort(folder.entries, std::greater{}, &Entry::bytes);
  const auto opened = std::span(folder.entries).first(std::min(folder.entries.size(), kMostOpened));
  if (in_order) std::ranges::sort(opened, {}, &Entry::identity);
}

class TreeReader {
 public:
  TreeReader(const FileTree& tree, Breakdown& breakdown)
      : tree_(tree), breakdown_(breakdown), recorder_(breakdown.recorder()), allowance_(breakdown.allowance()) {}

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
  void charge_entries(const std::string& path, const Entry& folder) {
    const ShardIndex shards = shard_index(path, folder);
    for (std::size_t i = 0; i < folder.entries.size(); ++i) {
      const Entry& entry = folder.entries[i];
      if (i >= kMostOpened) {
        breakdown_.add("[*]", "file", entry.bytes);
        continue;
      }
      const Breakdown::Row row = breakdown_.open(quoted_segment(entry.name), entry.folder ? "folder" : "file");
      if (entry.folder) {
        recorder_.set_detail(core::format_count(entry.files, "file"));
        charge_entries(path + entry.name + "/", entry);
      } else if (entry.bytes > 0) {
        rows_.emplace(entry.identity, recorder_.row());
        charge_file(path + entry.name, entry, shards);
      } else if (rows_.contains(entry.identity)) {
        recorder_.share(rows_.at(entry.identity));
      }
    }
  }

 private:
  [[nodiscard]] ShardIndex shard_index(const std::string& path, const Entry& folder) const {
    const auto index = std::ranges::find(folder.entries, ".metadata", &Entry::name);
    if (index == folder.entries.end() || index->folder) return {};
    try {
      return ShardIndex(*tree_.open(path + index->name, *index));
    } catch (const Unreadable&) {
      return {};  // If it is damaged, its own row says so.
    }
  }

  void charge_file(const std::string& path, const Entry& file, const ShardIndex& shards) {
    const std::uint64_t before = breakdown_.total();
    // The size tree has room for only so many arrays, and the biggest files get the most of it.
    const double share = static_cast<double>(file.bytes) / static_cast<double>(tree_.root.bytes);
    const std::size_t floor = rows_.size() <= kFavouredFiles ? std::min(kFavouredArrays, allowance_) : 0;
    breakdown_.set_allowance(std::max(floor, static_cast<std::size_t>(share * static_cast<double>(allowance_))));
    try {
      const std::unique_ptr<Source> source = tree_.open(path, file);
      if (!shards.charge(file.name, *source, breakdown_)) read_file(*source, breakdown_);
    } catch (const OverLimit& error) {
      recorder_.report({Code::estimated_size, std::string("this file is not broken down: ") + error.what(),
                        "save it in smaller parts"});
    } catch (const Unsupported& error) {
      // A checkpoint has its settings and vocabularies too.
      if (!error.kind().empty()) recorder_.set_detail(error.kind());
    } catch (const Unreadable& error) {
      recorder_.report({Code::load_fails, error.what(), "fetch or save this file again"});
    }
    breakdown_.fill_to(std::max(breakdown_.total(), before + file.bytes));  // It may have grown since it was listed.
  }

  const FileTree& tree_;
  Breakdown& breakdown_;
  core::Recorder& recorder_;
  std::size_t allowance_;
  std::map<Identity, core::RowId> rows_;
};

}  // namespace

void add_up(FileTree& tree) {
  std::set<Identity> counted;
  count_files(tree.root, false, tree.in_order, counted);
  count_files(tree.root, true, tree.in_order, counted);
}

void charge_tree(const FileTree& tree, Breakdown& breakdown) {
  TreeReader(tree, breakdown).charge_entries("", tree.root);
}

}  // namespace shipscan::files
