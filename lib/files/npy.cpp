#include "files/npy.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "files/names.hpp"
#include "files/pickle/machine.hpp"
#include "files/pickle/walker.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct Dtype {
  std::string name;
  std::uint64_t item_size = 0;
  bool holds_objects = false;
};

// {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
class NpyHeader {
 public:
  explicit NpyHeader(std::string_view text) : text_(text) {
    expect('{');
    while (!accept('}')) {
      const std::string_view key = string();
      expect(':');
      if (key == "descr") {
        dtype = descr(0);
      } else if (key == "shape") {
        shape = sizes();
      } else {
        skip_value();
      }
      accept(',');
    }
    if (!dtype || !shape) malformed();
  }

  std::optional<Dtype> dtype;
  std::optional<std::vector<std::uint64_t>> shape;

 private:
  [[noreturn]] static void malformed() { throw Damaged("its npy header is not valid"); }

  bool next_is(char c) {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
    return text_.starts_with(c);
  }

  bool accept(char c) {
    if (!next_is(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  void expect(char c) {
    if (!accept(c)) malformed();
  }

  std::string_view string() {
    accept('u');  // Python 2 wrote this, and the L after a number.
    const char quote = accept('"') ? '"' : '\'';
    if (quote == '\'') expect(quote);
    std::size_t length = 0;
    while (length < text_.size() && text_[length] != quote) length += text_[length] == '\\' ? 2U : 1U;
    if (length >= text_.size()) malformed();
    const std::string_view content = text_.substr(0, length);
    text_.remove_prefix(length + 1);
    return content;
  }

  std::vector<std::uint64_t> sizes() {
    std::vector<std::uint64_t> sizes;
    expect('(');
    while (!accept(')')) {
      if (sizes.size() == kMostDimensions) throw OverLimit(kMostDimensions, "dimensions");
      const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), sizes.emplace_back());
      if (error != std::errc()) malformed();
      text_.remove_prefix(static_cast<std::size_t>(end - text_.data()));
      accept('L');
      accept(',');
    }
    return sizes;
  }

  static Dtype plain(std::string_view code) {
    constexpr std::uint64_t kCharacterBytes = 4;
    const std::size_t kind = code.find_first_not_of("<>|=");
    if (kind == std::string_view::npos) malformed();
    Dtype plain{numpy_dtype_name(code), 0, code[kind] == 'O'};
    std::from_chars(code.data() + kind + 1, code.data() + code.size(), plain.item_size);
    if (code[kind] == 'U') plain.item_size = checked_product(plain.item_size, kCharacterBytes);
    return plain;
  }

  // Any Python value, up to the comma or bracket that ends it.
  void skip_value() {
    for (std::size_t open = 0; !text_.empty();) {
      const char c = text_.front();
      const bool closes = c == ')' || c == ']' || c == '}';
      if (open == 0 && (closes || c == ',')) return;
      if (c == '"' || c == '\'') {
        string();
        continue;
      }
      if (c == '(' || c == '[' || c == '{') ++open;
      if (closes) --open;
      text_.remove_prefix(1);
    }
  }

  // After a descr: the shape of a sub-array, or the metadata that older versions of NumPy wrote.
  void qualify(Dtype& type) {
    if (!accept(',')) return;
    if (next_is('(')) type.item_size = checked_product(type.item_size, element_count(sizes()));
    skip_value();
  }

  // A code; (descr, shape); or a list of fields: (name, descr) or (name, descr, shape). A name may be (title, name),
  // and a title any value. NOLINTNEXTLINE(misc-no-recursion): the depth is capped
  Dtype descr(std::size_t depth) {
    if (depth > kDeepestRecord) throw OverLimit(kDeepestRecord, "levels of nesting in a dtype");
    if (accept('(')) {
      Dtype subarray = descr(depth + 1);
      qualify(subarray);
      expect(')');
      return subarray;
    }
    if (!accept('[')) return plain(string());
    Dtype record{"record"};
    while (!accept(']')) {
      expect('(');
      skip_value();
      expect(',');
      Dtype field = descr(depth + 1);
      qualify(field);
      if (__builtin_add_overflow(record.item_size, field.item_size, &record.item_size)) malformed();
      record.holds_objects = record.holds_objects || field.holds_objects;
      expect(')');
      accept(',');
    }
    return record;
  }

  std::string_view text_;
};

}  // namespace

bool is_npy(std::string_view head) { return head.starts_with(kNpyMagic); }

void read_npy(Stream& stream, Breakdown& breakdown, bool alone) {
  constexpr std::uint64_t kNewestVersion = 3;
  stream.take(kNpyMagic.size());
  const std::uint64_t version = stream.take_number(1);
  stream.take(1);
  if (version == 0 || version > kNewestVersion) {
    throw Unsupported("npy version " + std::to_string(version) + " is not supported, only 1 to 3 are");
  }
  const std::uint64_t length = stream.take_number(version == 1 ? 2 : 4);
  if (length > kLongestHeader) throw OverLimit(kLongestHeader, "bytes in a header");
  const NpyHeader header(stream.take(length));

  if (header.dtype->holds_objects) {
    pickle::Graph graph;
    const pickle::ValueId root = pickle::Machine(stream, graph).load();
    pickle::Storages storages(breakdown);
    pickle::charge(graph, root, storages, breakdown);
    storages.report_findings();
    return;
  }
  const std::uint64_t bytes = checked_product(element_count(*header.shape), header.dtype->item_size);
  breakdown.recorder().set_type(breakdown.type("numpy.ndarray", true));
  breakdown.recorder().set_detail(array_detail(header.dtype->name, *header.shape));
  breakdown.add_data(alone && stream.compressed() ? stream.bytes_left() : stream.skip(bytes));
}

}  // namespace shipscan::files
