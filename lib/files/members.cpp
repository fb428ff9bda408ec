#include "files/members.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "files/file_tree.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

// "./a//b" is "a/b".
std::vector<std::string_view> segments_of(std::string_view path) {
  std::vector<std::string_view> segments;
  while (!path.empty()) {
    const std::string_view segment = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(segment.size() + 1, path.size()));
    if (segment.empty() || segment == ".") continue;
    if (segments.size() > kDeepestFolder) throw OverLimit(kDeepestFolder, "levels of folders");
    segments.push_back(segment);
  }
  if (segments.empty()) segments.emplace_back();
  return segments;
}

Entry tree_of(std::span<const Member> members, Budget& budget) {
  Entry root{.name = "", .folder = true};
  // A folder is numbered in the order of its first mention. Its parent's number and its name give its own number, and
  // its index among its parent's entries.
  std::map<std::pair<std::size_t, std::string_view>, std::pair<std::size_t, std::size_t>> folders;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::vector<std::string_view> segments = segments_of(members[i].path);
    Entry* folder = &root;
    std::size_t number = 0;
    for (const std::string_view name : std::span(segments).first(segments.size() - 1)) {
      const auto [known, added] = folders.try_emplace({number, name}, folders.size() + 1, folder->entries.size());
      if (added) {
        budget.spend_member();
        folder->entries.push_back({.name = std::string(name), .folder = true, .identity = {0, i}});
      }
      number = known->second.first;
      folder = &folder->entries[known->second.second];
    }
    folder->entries.push_back({.name = std::string(segments.back()), .identity = {0, i}, .bytes = members[i].cost});
  }
  return root;
}

}  // namespace

void charge_members(const Source& archive, std::span<const Member> members,
                    const std::function<std::unique_ptr<Source>(std::size_t)>& open, Breakdown& breakdown) {
  FileTree tree{tree_of(members, archive.budget()),
                [&open](const std::string& /*path*/, const Entry& file) { return open(file.identity.second); }, true};
  add_up(tree);
  charge_tree(tree, breakdown);
}

}  // namespace shipscan::files
