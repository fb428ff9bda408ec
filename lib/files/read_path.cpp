#include "files/read_path.hpp"

#include <algorithm>
#include <string>
#include <system_error>

#include "files/breakdown.hpp"
#include "files/folder.hpp"
#include "files/formats.hpp"
#include "files/names.hpp"
#include "files/source.hpp"

namespace shipscan::files {
namespace {

namespace fs = std::filesystem;

// "." and "checkpoint/" have a name too.
std::string folder_name(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error).lexically_normal();
  const std::string name = (whole.has_filename() ? whole : whole.parent_path()).filename().string();
  return name.empty() ? "folder" : name;
}

}  // namespace

Report read_path(const fs::path& path, const Options& options,
                 const std::function<void(std::uint64_t done, std::uint64_t total)>& progress) {
  constexpr std::size_t kLongestPath = 4096;
  std::uint64_t furthest = 0;
  const auto advance = [&](std::uint64_t done, std::uint64_t total) {
    furthest = std::max(furthest, done);
    if (progress) progress(furthest, total);
  };
  try {
    if (std::error_code error; fs::is_directory(path, error)) {
      Breakdown breakdown(options, printable(folder_name(path)));
      read_folder(path, breakdown, advance);
      return breakdown.finish("folder");
    }
    Breakdown breakdown(options, printable(path.stem().string()));
    const FileSource source(path, [&](std::uint64_t done) { advance(done, source.size()); });
    const std::string format = read_file(source, breakdown);
    advance(source.size(), source.size());
    return breakdown.finish(format);
  } catch (const Unreadable& error) {
    throw Unreadable(printable(path.string(), kLongestPath) + ": " + error.what());
  }
}

}  // namespace shipscan::files
