#include "files/formats.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "core/units.hpp"
#include "files/npy.hpp"
#include "files/npz.hpp"
#include "files/pickle_file.hpp"
#include "files/refusals.hpp"
#include "files/safetensors.hpp"
#include "files/torch_legacy.hpp"
#include "files/torch_zip.hpp"
#include "files/zip.hpp"

namespace shipscan::files {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kHeadBytes = 512;
constexpr std::string_view kKnown = "pickle, torch.save, TorchScript, safetensors, joblib, npy or npz";

struct Signature {
  std::string_view magic;
  std::string_view name;
  std::size_t offset = 0;
};

constexpr auto kOtherCompressors = std::to_array<Signature>({
    {"BZh", "bzip2"},
    {"\xfd\x37zXZ", "xz"},
    {"\x5d\0\0"sv, "lzma"},
    {"\x04\x22\x4d\x18", "lz4"},
    {"\x28\xb5\x2f\xfd", "zstd"},
    {"ZF0x", "the scheme of joblib before 0.10"},
});

// Files that are often taken for a checkpoint, or saved in place of one.
constexpr auto kOtherFormats = std::to_array<Signature>({
    {"\x89HDF", "an HDF5 file"},
    {"GGUF", "a GGUF file"},
    {"PAR1", "a Parquet file"},
    {"\x7f\x45LF", "a program or library"},
    {"ustar", "a tar archive", 257},
    {"<!DOCTYPE html", "a web page"},
    {"<!doctype html", "a web page"},
    {"<html", "a web page"},
    {"PK\x03\x04", "a zip archive"},
});

std::optional<std::string> match(std::span<const Signature> signatures, std::string_view head) {
  for (const Signature& each : signatures) {
    if (head.size() > each.offset && head.substr(each.offset).starts_with(each.magic)) return std::string(each.name);
  }
  return std::nullopt;
}

bool is_lfs_pointer(std::string_view head) {
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  return head.starts_with("version https://git-lfs.github.com/spec/");
}

// Two bytes say little: raw data starts with them now and then.
bool is_zlib(const Source& source, std::string_view head) {
  if (head.size() < 2 || head[0] != 'x' || "\x01\x5e\x9c\xda"sv.find(head[1]) == std::string_view::npos) return false;
  try {
    return !Stream(source, Encoding::zlib).at_end();
  } catch (const Truncated&) {
    return true;
  } catch (const Damaged&) {
    return false;
  }
}

Encoding encoding_of(const Source& source, std::string_view head) {
  if (is_safetensors(head)) return Encoding::stored;  // Its first bytes are a length, which can look like anything.
  if (head.starts_with("\x1f\x8b")) return Encoding::gzip;
  return is_zlib(source, head) ? Encoding::zlib : Encoding::stored;
}

std::string read_one_zip(const Source& source, const Zip& zip, Breakdown& breakdown) {
  if (is_torch_zip(zip)) return read_torch_zip(source, zip, breakdown);
  if (!is_npz(zip)) throw Unsupported("unknown format: a zip archive, but not one of torch or NumPy: unpack it first");
  read_npz(source, zip, breakdown);
  return "npz";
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

// The formats that are read from front to back, and so can be read through a compressor.
std::string read_stream(Stream& stream, Breakdown& breakdown) {
  const std::string head(stream.peek(kHeadBytes));
  if (is_safetensors(head)) {
    read_safetensors(stream, breakdown);
    return "safetensors";
  }
  if (is_npy(head)) {
    read_npy(stream, breakdown, false);
    return "npy";
  }
  if (is_torch_legacy(head)) {
    read_torch_legacy(stream, breakdown);
    return "torch.save (legacy)";
  }
  if (const auto name = match(kOtherCompressors, head)) {
    throw Unsupported("compressed with " + *name +
                      ", which is not supported: decompress it, or save it with zlib or gzip");
  }
  const auto other = match(kOtherFormats, head);
  if (std::string format = other ? "" : read_pickles(stream, breakdown); !format.empty()) return format;
  if (other && stream.compressed())
    throw Unsupported("unsupported format: " + *other + ", compressed: unpack it first");
  throw Unsupported((other ? "unsupported format: " + *other + ", not " : "unknown format: not ") +
                    std::string(kKnown));
}

}  // namespace

std::string read_file(const Source& source, Breakdown& breakdown) {
  if (source.size() == 0) throw Unsupported("the file is empty");
  const std::string head = source.read(0, std::min<std::uint64_t>(source.size(), kHeadBytes));
  if (is_lfs_pointer(head)) throw Unreadable("a Git LFS pointer, not the file itself: run `git lfs pull`");
  if (is_zip(head) && !is_safetensors(head)) return read_zips(source, breakdown);

  const std::uint64_t total = breakdown.total() + source.size();
  const Encoding encoding = encoding_of(source, head);
  Stream stream(source, encoding);
  const std::string format = read_stream(stream, breakdown);
  if (!stream.at_end()) breakdown.add("[unread]", "bytes after the end", stream.bytes_left());
  breakdown.fill_to(total);
  return format + (encoding == Encoding::stored ? "" : encoding == Encoding::gzip ? " (gzip)" : " (zlib)");
}

}  // namespace shipscan::files
