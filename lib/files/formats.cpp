#include "files/formats.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/units.hpp"
#include "files/decompressed.hpp"
#include "files/npy.hpp"
#include "files/npz.hpp"
#include "files/pickle_file.hpp"
#include "files/refusals.hpp"
#include "files/safetensors.hpp"
#include "files/tar.hpp"
#include "files/torch_export.hpp"
#include "files/torch_legacy.hpp"
#include "files/torch_package.hpp"
#include "files/torch_zip.hpp"
#include "files/zip.hpp"
#include "files/zip_folder.hpp"

// NOLINTBEGIN(misc-no-recursion): read_file() caps the depth
namespace shipscan::files {
namespace {

using namespace std::string_view_literals;

struct CompressorMark {
  std::string_view magic;
  Encoding encoding;
  bool weak = false;  // Raw data starts like this now and then.
};

constexpr auto kCompressorMarks = std::to_array<CompressorMark>({
    {"x\x01", Encoding::zlib, true},
    {"x^", Encoding::zlib, true},
    {"x\x9c", Encoding::zlib, true},
    {"x\xda", Encoding::zlib, true},
    {"\x1f\x8b\x08", Encoding::gzip},
    {"BZh", Encoding::bzip2},
    {"\xfd\x37zXZ", Encoding::xz},
    {"\x5d\0\0"sv, Encoding::lzma, true},
    {"\x04\x22\x4d\x18", Encoding::lz4},
    {"\x28\xb5\x2f\xfd", Encoding::zstd},
    {"\x50\x2a\x4d\x18", Encoding::zstd},  // A frame to skip, with which pzstd starts.
});

struct OtherFormat {
  std::string_view magic;
  std::string_view name;
};

// Files that are often taken for a checkpoint, or saved in place of one.
constexpr auto kOtherFormats = std::to_array<OtherFormat>({
    {"\x89HDF", "an HDF5 file"},
    {"GGUF", "a GGUF file"},
    {"PAR1", "a Parquet file"},
    {"ARROW1", "an Arrow file"},
    {"\x7f\x45LF", "a program or library"},
    {"7z\xbc\xaf", "a 7z archive"},
    {"Rar!\x1a", "a RAR archive"},
    {"<!DOCTYPE html", "a web page"},
    {"<!doctype html", "a web page"},
    {"<html", "a web page"},
});

template <typename Row, std::size_t Count>
const Row* match(const std::array<Row, Count>& table, std::string_view head) {
  const auto row = std::ranges::find_if(table, [head](const Row& each) { return head.starts_with(each.magic); });
  return row == table.end() ? nullptr : &*row;
}

bool is_lfs_pointer(std::string_view head) {
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  return head.starts_with("version https://git-lfs.github.com/spec/");
}

std::string read_one_zip(const Source& source, const Zip& zip, Breakdown& breakdown) {
  if (is_torch_package(zip)) {
    read_torch_package(source, zip, breakdown);
    return "torch.package";
  }
  if (is_torch_zip(zip)) return read_torch_zip(source, zip, breakdown);
  if (is_torch_export(zip)) {
    read_torch_export(source, zip, breakdown);
    return "torch.export";
  }
  if (is_npz(zip)) {
    read_npz(source, zip, breakdown);
    return "npz";
  }
  read_zip_folder(source, zip, breakdown);
  return "zip";
}

// Several saves to one open file make archives in a row, as in the shards of a distributed checkpoint.
std::string read_zips(const Source& source, Breakdown& breakdown) {
  std::vector<Zip> zips;
  for (std::uint64_t end = source.size(); end > 0; end = zips.back().range.begin) {
    zips.push_back(read_zip_directory(source, end));
  }
  if (zips.size() == 1) return read_one_zip(source, zips.front(), breakdown);
  std::string format;
  for (std::size_t i = 0; i < zips.size(); ++i) {
    const Breakdown::Row row = breakdown.open_array({i}, "archive", false);
    format = read_one_zip(source, zips[zips.size() - 1 - i], breakdown);
  }
  breakdown.recorder().set_detail(core::format_count(zips.size(), "archive"));
  return format;
}

// The formats that are read from front to back.
std::string read_stream(const Source& source, std::string_view head, Breakdown& breakdown) {
  Stream stream(source);
  static_cast<void>(stream.at_end());  // A compressor's failure must not be taken for content that is no pickle.
  std::string format;
  if (is_safetensors(head)) {
    read_safetensors(stream, breakdown);
    format = "safetensors";
  } else if (is_npy(head)) {
    read_npy(stream, breakdown, false);
    format = "npy";
  } else if (is_torch_legacy(head)) {
    read_torch_legacy(stream, breakdown);
    format = "torch.save (legacy)";
  } else if (const OtherFormat* other = match(kOtherFormats, head)) {
    throw unknown_format(std::string(other->name));
  } else {
    format = read_pickles(stream, breakdown);
    if (format.empty()) throw unknown_format();
  }
  if (!stream.at_end()) breakdown.add("[unread]", "bytes after the end", stream.bytes_left());
  return format;
}

bool starts_validly(const Source& source, Encoding encoding) {
  std::array<char, 512> start{};
  try {
    return make_decoder(source, encoding)->produce(start) > 0;
  } catch (const Truncated&) {
    return true;
  } catch (const Damaged&) {
    return false;
  }
}

std::string read_compressed(const Source& source, Encoding encoding, Breakdown& breakdown) {
  const Decompressed content(source, {0, source.size()}, encoding);
  const std::string name(name_of(encoding));
  try {
    return read_file(content, breakdown) + " (" + name + ")";
  } catch (const OverLimit&) {
    throw;
  } catch (const Unsupported& error) {
    throw Unsupported(error.what(), error.kind() + (error.kind().empty() ? "" : ", ") + "compressed with " + name);
  }
}

// Before 0.10, joblib wrote "ZF", the content's length in 19 columns (20 under Python 2), and a zlib stream. The
// content is a pickle, or the bare elements of one of its arrays.
std::string read_old_joblib(const Source& source, std::string_view head, Breakdown& breakdown) {
  constexpr std::size_t kHeaderBytes = 21;
  if (head.size() <= kHeaderBytes) throw Truncated("it ends inside its header");
  const Decompressed content(source, {kHeaderBytes + (head[kHeaderBytes] == ' ' ? 1 : 0), source.size()},
                             Encoding::zlib);
  Stream stream(content);
  if (stream.peek(1) == "\x80" && !read_pickles(stream, breakdown).empty()) return "joblib (zlib)";
  const std::string kind = "an array of joblib before 0.10";
  throw Unsupported(kind + ", whose type and shape are in the pickle beside it: name that file, or their folder", kind);
}

std::string read_content(const Source& source, std::string_view head, Breakdown& breakdown) {
  // The first bytes of these two are a length and a name, which can look like anything.
  if (is_safetensors(head)) return read_stream(source, head, breakdown);
  if (is_tar(head)) {
    read_tar(source, breakdown);
    return "tar";
  }
  if (is_zip(head)) return read_zips(source, breakdown);
  if (head.starts_with("ZF0x")) return read_old_joblib(source, head, breakdown);
  const CompressorMark* mark = match(kCompressorMarks, head);
  if (mark != nullptr && (!mark->weak || starts_validly(source, mark->encoding))) {
    return read_compressed(source, mark->encoding, breakdown);
  }
  return read_stream(source, head, breakdown);
}

}  // namespace

std::string read_file(const Source& source, Breakdown& breakdown) {
  if (source.depth() > kDeepestArchive) throw OverLimit(kDeepestArchive, "levels of archives and compressors");
  const std::string head = source.head();
  if (head.empty()) throw Unsupported("the file is empty");
  if (is_lfs_pointer(head)) throw Unreadable("a Git LFS pointer, not the file itself: run `git lfs pull`");
  const std::uint64_t total = breakdown.total() + source.cost();
  std::string format = read_content(source, head, breakdown);
  breakdown.fill_to(total);
  return format;
}

}  // namespace shipscan::files
// NOLINTEND(misc-no-recursion)
