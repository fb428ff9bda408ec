#include "files/zip.hpp"

#include <algorithm>
#include <cstddef>

#include "files/decompressed.hpp"
#include "files/names.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::string_view kLocalHeader = "PK\x03\x04";
constexpr std::string_view kDirectoryRecord = "PK\x01\x02";
constexpr std::string_view kEndRecord = "PK\x05\x06";
constexpr std::string_view kEndRecord64 = "PK\x06\x06";
constexpr std::string_view kLocator64 = "PK\x06\x07";

constexpr std::size_t kLocalHeaderBytes = 30;
constexpr std::size_t kDirectoryRecordBytes = 46;
constexpr std::size_t kEndRecordBytes = 22;
constexpr std::size_t kEndRecord64Bytes = 56;
constexpr std::size_t kLocator64Bytes = 20;

std::uint64_t field(std::string_view record, std::size_t offset, std::size_t width) {
  return little_endian(record.substr(offset, width));
}

[[noreturn]] void bad_directory() { throw Damaged("its zip directory is not valid"); }

// A comment may follow the record. Few archives have one, so the short way is tried first.
std::uint64_t find_end_record(const Source& source, std::uint64_t end) {
  constexpr std::size_t kLongestComment = 0xFFFF;
  for (const std::size_t window : {kEndRecordBytes, kEndRecordBytes + kLongestComment}) {
    const std::uint64_t start = end - std::min<std::uint64_t>(end, window);
    const std::string tail = source.read(start, end - start);
    if (tail.size() < kEndRecordBytes) break;
    const std::size_t at = tail.rfind(kEndRecord, tail.size() - kEndRecordBytes);
    if (at != std::string::npos) return start + at;
  }
  throw Truncated("a zip archive with no directory at its end");
}

struct Directory {
  Range range;
  std::uint64_t archive_start = 0;
};

Directory find_directory(const Source& source, std::uint64_t end) {
  std::uint64_t at = find_end_record(source, end);
  const std::string record = source.read(at, kEndRecordBytes);
  std::uint64_t size = field(record, 12, 4);
  std::uint64_t offset = field(record, 16, 4);
  if (constexpr std::size_t kBytes = kEndRecord64Bytes + kLocator64Bytes; at >= kBytes) {
    const std::string wide = source.read(at - kBytes, kBytes);
    if (wide.starts_with(kEndRecord64) && std::string_view(wide).substr(kEndRecord64Bytes).starts_with(kLocator64)) {
      at -= kBytes;
      size = field(wide, 40, 8);
      offset = field(wide, 48, 8);
    }
  }
  if (size > at || offset > at - size) bad_directory();
  return {{at - size, at}, at - size - offset};
}

// A size or offset that does not fit its field is in the extra field with id 1, in a fixed order.
void widen(std::string_view extra, std::initializer_list<std::uint64_t*> numbers) {
  constexpr std::uint64_t kElsewhere = 0xFFFFFFFF;
  while (extra.size() >= 4) {
    std::string_view content = extra.substr(4, field(extra, 2, 2));
    const bool zip64 = field(extra, 0, 2) == 1;
    extra.remove_prefix(4 + content.size());
    for (std::uint64_t* number : numbers) {
      if (!zip64 || *number != kElsewhere || content.size() < 8) continue;
      *number = field(content, 0, 8);
      content.remove_prefix(8);
    }
  }
}

ZipEntry read_record(std::string_view& directory) {
  if (directory.size() < kDirectoryRecordBytes || !directory.starts_with(kDirectoryRecord)) bad_directory();
  const std::size_t name_bytes = field(directory, 28, 2);
  const std::size_t extra_bytes = field(directory, 30, 2);
  const std::size_t bytes = kDirectoryRecordBytes + name_bytes + extra_bytes + field(directory, 32, 2);
  if (bytes > directory.size()) bad_directory();
  ZipEntry entry;
  entry.name = directory.substr(kDirectoryRecordBytes, name_bytes);
  entry.encrypted = (field(directory, 8, 2) & 1U) != 0;
  entry.method = static_cast<std::uint16_t>(field(directory, 10, 2));
  entry.stored_bytes = field(directory, 20, 4);
  entry.room.begin = field(directory, 42, 4);
  entry.content_bytes = field(directory, 24, 4);
  widen(directory.substr(kDirectoryRecordBytes + name_bytes, extra_bytes),
        {&entry.content_bytes, &entry.stored_bytes, &entry.room.begin});
  directory.remove_prefix(bytes);
  return entry;
}

Encoding encoding_of(const ZipEntry& entry, const std::string& name) {
  switch (entry.method) {
    case 8:
      return Encoding::deflate;
    case 12:
      return Encoding::bzip2;
    case 93:
      return Encoding::zstd;
    case 95:
      return Encoding::xz;
    default:
      const std::string method = entry.method == 9    ? "deflate64"
                                 : entry.method == 14 ? "lzma"
                                                      : "method " + std::to_string(entry.method);
      throw Unsupported(name + " is compressed with " + method + ", which is not supported",
                        "compressed with " + method);
  }
}

}  // namespace

bool is_zip(std::string_view head) { return head.starts_with(kLocalHeader) || head.starts_with(kEndRecord); }

Zip read_zip_directory(const Source& source, std::uint64_t end) {
  const Directory directory = find_directory(source, end);
  if (directory.range.size() > kLongestHeader) throw OverLimit(kLongestHeader, "bytes in a zip directory");
  const std::string records = source.read(directory.range.begin, directory.range.size());
  Zip zip{{directory.archive_start, end}, {}};
  for (std::string_view rest = records; !rest.empty();) {
    ZipEntry& entry = zip.entries.emplace_back(read_record(rest));
    entry.position = zip.entries.size() - 1;
    if (entry.room.begin > directory.range.begin - directory.archive_start) bad_directory();
    entry.room.begin += directory.archive_start;
  }
  // Entries that overlap would be charged twice, and are how a zip bomb is made.
  std::ranges::sort(zip.entries, {}, [](const ZipEntry& entry) { return entry.room.begin; });
  for (std::size_t i = 0; i < zip.entries.size(); ++i) {
    ZipEntry& entry = zip.entries[i];
    entry.room.end = i + 1 < zip.entries.size() ? zip.entries[i + 1].room.begin : directory.range.begin;
    if (entry.room.size() < kLocalHeaderBytes || entry.stored_bytes > entry.room.size() - kLocalHeaderBytes) {
      throw Damaged("its zip entries overlap");
    }
    entry.cost = source.cost({entry.room.end - entry.stored_bytes, entry.room.end});
  }
  return zip;
}

std::unique_ptr<Source> open_entry(const Source& source, const ZipEntry& entry) {
  const std::string name = "the zip entry '" + printable(entry.name) + "'";
  if (entry.encrypted) throw Unsupported(name + " is encrypted", "encrypted");
  // Only the local header knows its own length: torch pads it to align the data.
  const std::string header = source.read(entry.room.begin, kLocalHeaderBytes);
  const std::uint64_t header_bytes = kLocalHeaderBytes + field(header, 26, 2) + field(header, 28, 2);
  if (!header.starts_with(kLocalHeader) || header_bytes > entry.room.size() - entry.stored_bytes) {
    throw Damaged(name + " has no valid header");
  }
  const std::uint64_t start = entry.room.begin + header_bytes;
  const Range data{start, start + entry.stored_bytes};
  if (entry.method == 0) return std::make_unique<Slice>(source, data);
  return std::make_unique<Decompressed>(source, data, encoding_of(entry, name));
}

std::string_view inner_name(const ZipEntry& entry) {
  const std::size_t slash = entry.name.find('/');
  return slash == std::string::npos ? "" : std::string_view(entry.name).substr(slash + 1);
}

const ZipEntry* find_inner(const Zip& zip, std::string_view name) {
  const auto entry = std::ranges::find(zip.entries, name, inner_name);
  return entry == zip.entries.end() ? nullptr : &*entry;
}

}  // namespace shipscan::files
