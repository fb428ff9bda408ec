#include "files/decoder.hpp"

#include <array>
#include <string>

#include "files/inflater.hpp"
#include "files/libarchive/reader.hpp"

namespace shipscan::files {
namespace {

using Filter = int (*libarchive::Functions::*)(archive*);

struct Compressor {
  std::string_view name;
  Filter filter = nullptr;
};

// In the order of Encoding.
constexpr auto kCompressors = std::to_array<Compressor>({
    {"deflate"},
    {"zlib"},
    {"gzip"},
    {"bzip2", &libarchive::Functions::read_support_filter_bzip2},
    {"xz", &libarchive::Functions::read_support_filter_xz},
    {"lzma", &libarchive::Functions::read_support_filter_lzma},
    {"lz4", &libarchive::Functions::read_support_filter_lz4},
    {"zstd", &libarchive::Functions::read_support_filter_zstd},
});

class FilterDecoder final : public Decoder {
 public:
  FilterDecoder(const Source& source, const Compressor& compressor)
      : reader_(source, "compressed with " + std::string(compressor.name), "its compressed data") {
    const libarchive::Functions& library = reader_.functions();
    reader_.enable(library.*compressor.filter);
    reader_.enable(library.read_support_format_raw);
    reader_.enable(library.read_support_format_empty);
    reader_.open();
    // A filter that does not know the header lets the bytes through as they are.
    if (library.filter_count(reader_.handle()) == 1) throw unknown_format();
    finished_ = reader_.next_entry() == nullptr;
  }

  std::size_t produce(std::span<char> into) override {
    std::size_t count = 0;
    while (count < into.size() && !finished_) {
      if (block_.empty()) block_ = reader_.next_block();
      finished_ = block_.empty();
      const std::size_t copied = block_.copy(into.data() + count, into.size() - count);
      block_.remove_prefix(copied);
      count += copied;
    }
    return count;
  }

  [[nodiscard]] std::uint64_t used() const override { return reader_.used(); }

 private:
  libarchive::Reader reader_;
  std::string_view block_;
  bool finished_ = false;
};

}  // namespace

std::string_view name_of(Encoding encoding) { return kCompressors.at(static_cast<std::size_t>(encoding)).name; }

std::unique_ptr<Decoder> make_decoder(const Source& source, Encoding encoding) {
  const Compressor& compressor = kCompressors.at(static_cast<std::size_t>(encoding));
  if (compressor.filter == nullptr) return std::make_unique<Inflater>(source, encoding);
  return std::make_unique<FilterDecoder>(source, compressor);
}

}  // namespace shipscan::files
