// A reader must refuse its input with one clean line, or give a report that adds up to the input's size.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "files/formats.hpp"
#include "files/names.hpp"
#include "files/npy.hpp"
#include "files/read_path.hpp"
#include "files/safetensors.hpp"
#include "files/shard_index.hpp"
#include "files/tar.hpp"
#include "files/torch_legacy.hpp"
#include "files/zip.hpp"
#include "require.hpp"

namespace {

using namespace shipscan;
using namespace shipscan::files;

void require_clean(const std::string& text) { require(printable(text, text.size()) == text, "text is printable"); }

template <typename Read>
void check(std::string_view bytes, Read read) {
  Breakdown breakdown({}, "file");
  try {
    read(MemorySource(bytes), breakdown);
  } catch (const Unreadable& error) {
    require_clean(error.what());
  }
  // As in a folder, whose report goes on after a file that is refused.
  require(breakdown.recorder().row() == core::SizeTree::kRoot, "every row is left");
  require(breakdown.total() <= bytes.size(), "no byte is charged twice");
  const Report report = breakdown.finish("");
  for (const Finding& finding : report.findings()) require_clean(finding.path + finding.detail + finding.message);
  for (std::vector<const SizeNode*> open{&report.tree()}; !open.empty();) {
    const SizeNode& node = *open.back();
    open.pop_back();
    require_clean(node.name + node.type + node.detail);
    std::uint64_t sum = 0;
    for (const SizeNode& child : node.children) {
      require(child.bytes <= node.bytes, "a child fits in its parent");
      sum += child.bytes;
      open.push_back(&child);
    }
    require(node.children.empty() || sum == node.bytes, "children sum to their parent");
  }
}

// False keeps the input out of the corpus, and so keeps a target on its own reader.
bool check_file(std::string_view bytes, bool wanted) {
  if (!wanted) return false;
  check(bytes, [](const Source& source, Breakdown& breakdown) {
    read_file(source, breakdown);
    require(breakdown.total() == source.size(), "the report sums to the file's size");
  });
  return true;
}

// By the start of zlib, gzip, bzip2, xz, lz4, zstd, lzma or an old joblib file.
bool is_compressed(std::string_view bytes) {
  return std::ranges::any_of(std::array{"x", "\x1f", "BZ", "\xfd", "\x04", "(\xb5", "ZF"},
                             [bytes](const char* start) { return bytes.starts_with(start); }) ||
         bytes.starts_with(std::string_view("]\0", 2));
}

bool fuzz_pickle(std::string_view bytes) {
  return check_file(bytes, !is_compressed(bytes) && !is_zip(bytes) && !is_npy(bytes) && !is_safetensors(bytes) &&
                               !is_torch_legacy(bytes) && !is_tar(bytes));
}

// Few changes to compressed bytes leave them valid, so plain inputs are compressed here.
bool fuzz_compressed(std::string_view bytes) {
  if (is_compressed(bytes)) return check_file(bytes, true);
  std::string packed(compressBound(bytes.size()), '\0');
  uLongf size = packed.size();
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
            1);
  return check_file(std::string_view(packed).substr(0, size), true);
}

// The index, then its shard, which starts at the first zip header.
bool fuzz_shard_index(std::string_view bytes) {
  const std::size_t split = std::min(bytes.find("PK\x03\x04"), bytes.size());
  check(bytes.substr(split), [&](const Source& shard, Breakdown& breakdown) {
    ShardIndex(MemorySource(bytes.substr(0, split))).charge("__0_0.distcp", shard, breakdown);
  });
  return true;
}

bool has(std::string_view bytes, std::string_view text) { return bytes.find(text) != std::string_view::npos; }

bool (*chosen)(std::string_view) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** arguments) {
  const std::map<std::string_view, decltype(chosen)> readers = {
      {"pickle", fuzz_pickle},
      {"compressed", fuzz_compressed},
      {"torch_zip", [](std::string_view bytes) { return check_file(bytes, is_zip(bytes) && has(bytes, "data.pkl")); }},
      {"torch_legacy", [](std::string_view bytes) { return check_file(bytes, is_torch_legacy(bytes)); }},
      {"safetensors", [](std::string_view bytes) { return check_file(bytes, is_safetensors(bytes)); }},
      {"npy", [](std::string_view bytes) { return check_file(bytes, is_npy(bytes)); }},
      {"npz", [](std::string_view bytes) { return check_file(bytes, is_zip(bytes) && has(bytes, ".npy")); }},
      {"torch_export",
       [](std::string_view bytes) { return check_file(bytes, is_zip(bytes) && has(bytes, "archive_format")); }},
      {"torch_package",
       [](std::string_view bytes) { return check_file(bytes, is_zip(bytes) && has(bytes, "extern_modules")); }},
      {"archive", [](std::string_view bytes) { return check_file(bytes, is_zip(bytes) || is_tar(bytes)); }},
      {"shard_index", fuzz_shard_index},
  };
  constexpr std::string_view kPrefix = "fuzz_";
  const std::string_view program = **arguments;
  chosen = readers.at(program.substr(program.rfind(kPrefix) + kPrefix.size()));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return chosen({reinterpret_cast<const char*>(data), size}) ? 0 : -1;
}
