#include "files/read_path.hpp"

#include <algorithm>
#include <string>

#include "files/breakdown.hpp"
#include "files/formats.hpp"
#include "files/names.hpp"
#include "files/source.hpp"

namespace shipscan::files {

Report read_path(const std::filesystem::path& path, const Options& options,
                 const std::function<void(std::uint64_t done, std::uint64_t total)>& progress) {
  constexpr std::size_t kLongestPath = 4096;
  try {
    Breakdown breakdown(options, printable(path.stem().string()));
    const Source source(path, [&](std::uint64_t done) {
      if (progress) progress(done, source.size());
    });
    return breakdown.finish(read_file(source, breakdown));
  } catch (const Unreadable& error) {
    throw Unreadable(printable(path.string(), kLongestPath) + ": " + error.what());
  }
}

}  // namespace shipscan::files
