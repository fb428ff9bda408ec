#include "files/tar.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "files/libarchive/reader.hpp"
#include "files/members.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

struct TarMember {
  Range data;
  bool sparse = false;  // Its holes are left out, so the data is not the file.
};

struct Tar {
  std::vector<Member> members;
  std::vector<TarMember> places;  // One for each member.
};

// A name that the locale cannot spell comes as the archive's own bytes.
std::string path_of(const libarchive::Functions& library, archive_entry* entry) {
  const char* path = library.entry_pathname_utf8(entry);
  if (path == nullptr) path = library.entry_pathname(entry);
  return path != nullptr ? path : "";
}

Tar list_tar(const Source& source) {
  constexpr libarchive::Mode kRegularFile = 0100000;
  libarchive::Reader reader(source, "a tar archive", "its tar archive");
  const libarchive::Functions& library = reader.functions();
  reader.enable(library.read_support_format_tar);
  reader.open();
  const auto offset = [&] { return static_cast<std::uint64_t>(library.filter_bytes(reader.handle(), 0)); };
  Tar tar;
  std::uint64_t name_bytes = 0;
  std::uint64_t end = 0;
  while (archive_entry* entry = reader.next_entry()) {
    source.budget().spend_member();
    const std::uint64_t start = offset();
    const auto size = static_cast<std::uint64_t>(library.entry_size(entry));
    reader.check(library.read_data_skip(reader.handle()));
    end = offset();
    if (library.entry_filetype(entry) != kRegularFile) continue;
    const Range data{start, start + std::min(size, end - start)};
    tar.places.push_back({data, data.size() < size});
    tar.members.push_back({path_of(library, entry), source.cost(data)});
    name_bytes += tar.members.back().path.size();
    if (name_bytes > kLongestHeader) throw OverLimit(kLongestHeader, "bytes of names in a tar archive");
  }
  // libarchive takes an archive that stops between two files for a whole one. Python's tarfile leaves such an archive,
  // properly compressed, when an exception ends its `with` block.
  if (source.reach(end + 1) == end) throw Truncated("its tar archive has no end mark, so files may be missing");
  return tar;
}

}  // namespace

// A checksum in octal digits, and POSIX's mark or GNU's. A pickle that holds a tar archive has them elsewhere.
// The form before POSIX (v7) has no mark, so its checksum must be right.
bool is_tar(std::string_view head) {
  using namespace std::string_view_literals;
  constexpr std::size_t kMark = 257;
  constexpr std::size_t kChecksum = 148;
  if (head.size() <= kMark) return false;
  const std::string checksum(head.substr(kChecksum, 8));
  if (checksum.find_first_not_of("01234567 \0"sv) != std::string::npos) return false;
  const std::string_view mark = head.substr(kMark);
  if (mark.starts_with("ustar\0"sv) || mark.starts_with("ustar  \0"sv)) return true;
  std::vector<unsigned char> header(head.begin(), head.end());
  std::fill_n(header.begin() + kChecksum, checksum.size(), ' ');
  return std::strtoul(checksum.c_str(), nullptr, 8) == std::accumulate(header.begin(), header.end(), 0UL);
}

void read_tar(const Source& source, Breakdown& breakdown) {
  const Tar tar = list_tar(source);
  // A compressor's checksum comes after the archive's last block, and is checked on the way to the end.
  const std::uint64_t total = breakdown.total() + source.cost({0, source.size()});
  breakdown.recorder().set_type(breakdown.type("tar"));
  breakdown.recorder().set_detail(core::format_count(tar.members.size(), "file"));
  const auto open = [&](std::size_t index) -> std::unique_ptr<Source> {
    if (tar.places[index].sparse) throw Unsupported("a sparse file in a tar archive", "a sparse file");
    return std::make_unique<Slice>(source, tar.places[index].data);
  };
  charge_members(source, tar.members, open, breakdown);
  breakdown.add("[archive]", "tar headers", total - breakdown.total());
}

}  // namespace shipscan::files
