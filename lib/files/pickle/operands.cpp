#include "files/pickle/operands.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>

#include "files/refusals.hpp"

namespace shipscan::files::pickle {
namespace {

constexpr std::size_t kLongestName = 256;
constexpr std::size_t kEmbeddedHeader = 1024;

// A pickled tensor holds a whole legacy torch.save file, whose first bytes say what it is and for which device.
bool starts_torch_file(std::string_view content) {
  return content.starts_with("\x80\x02\x8a\nl") || content.starts_with("\xc2\x80\x02\xc2\x8a\nl");
}

ValueId add_number(Graph& graph, Kind kind, std::uint64_t number = 0) {
  const ValueId id = graph.add(kind);
  graph[id].number = number;
  return id;
}

std::uint64_t sign_extended(std::string_view bytes) {
  const bool negative = !bytes.empty() && bytes.size() < 8 && (bytes.back() & 0x80) != 0;
  return little_endian(bytes) | (negative ? ~std::uint64_t{0} << (8 * bytes.size()) : 0);
}

// An integer too wide to be a size reads as -1.
ValueId read_long(Stream& stream, Graph& graph, std::uint64_t length) {
  if (length <= 8) return add_number(graph, Kind::integer, sign_extended(stream.take(length)));
  stream.skip(length);
  return add_number(graph, Kind::integer, ~std::uint64_t{0});
}

ValueId read_integer_line(Stream& stream, Graph& graph) {
  const std::string line = stream.take_line(kLongestName);
  if (line.empty() || line.find_first_not_of("-0123456789L") != std::string::npos) throw Damaged("a malformed integer");
  std::int64_t number = -1;
  std::from_chars(line.data(), line.data() + line.size(), number);
  const Kind kind = line == "00" || line == "01" ? Kind::boolean : Kind::integer;
  return add_number(graph, kind, static_cast<std::uint64_t>(number));
}

ValueId read_float_line(Stream& stream, Graph& graph) {
  const std::string line = stream.take_line(kLongestName);
  if (line.empty() || line.find_first_not_of("+-.0123456789einfa") != std::string::npos) {
    throw Damaged("a malformed float");
  }
  return graph.add(Kind::real);
}

ValueId read_counted(Stream& stream, Graph& graph, Kind kind, std::size_t length_width) {
  const std::uint64_t length = stream.take_number(length_width);
  const std::uint64_t start = stream.offset();
  std::size_t kept = kind == Kind::text && length <= kLongestName ? length : 0;
  if (length > kLongestName && starts_torch_file(stream.peek(8)))
    kept = std::min<std::uint64_t>(length, kEmbeddedHeader);
  const ValueId id = graph.add(kind, stream.take(kept));
  stream.skip(length - kept);
  graph[id].number = stream.offset() - start;
  return id;
}

// Protocol 0 writes Latin-1, with \uXXXX for the rest.
std::string decode_raw_unicode(std::string_view line) {
  std::string text;
  for (std::size_t i = 0; i < line.size(); ++i) {
    unsigned code = static_cast<unsigned char>(line[i]);
    if (line.substr(i).starts_with("\\u") && line.size() - i >= 6) {
      std::from_chars(&line[i + 2], &line[i + 2] + 4, code, 16);
      i += 5;
    }
    if (code >= 0x800) text += static_cast<char>(0xE0U | (code >> 12U));
    if (code >= 0x80) text += static_cast<char>((code >= 0x800 ? 0x80U : 0xC0U) | ((code >> 6U) & 0x3FU));
    text += static_cast<char>(code >= 0x80 ? 0x80U | (code & 0x3FU) : code);
  }
  return text;
}

ValueId read_text_line(Stream& stream, Graph& graph, bool quoted) {
  const std::uint64_t start = stream.offset();
  std::string text = stream.take_line(2 * kEmbeddedHeader);
  if (quoted && (text.size() < 2 || (text.front() != '\'' && text.front() != '"'))) throw Damaged("a malformed string");
  text = quoted ? text.substr(1, text.size() - 2) : decode_raw_unicode(text);
  if (text.size() > kLongestName && !starts_torch_file(text)) text.clear();
  const ValueId id = graph.add(Kind::text, text);
  graph[id].number = stream.offset() - start;
  return id;
}

}  // namespace

ValueId read_literal(char opcode, Stream& stream, Graph& graph) {
  switch (opcode) {
    case 'N':  // NONE
      return graph.add(Kind::none);
    case '\x88':  // NEWTRUE
    case '\x89':  // NEWFALSE
      return graph.add(Kind::boolean);
    case 'I':  // INT
    case 'L':  // LONG
      return read_integer_line(stream, graph);
    case 'K':  // BININT1
      return add_number(graph, Kind::integer, stream.take_number(1));
    case 'M':  // BININT2
      return add_number(graph, Kind::integer, stream.take_number(2));
    case 'J':  // BININT
      return read_long(stream, graph, 4);
    case '\x8a':  // LONG1
      return read_long(stream, graph, stream.take_number(1));
    case '\x8b':  // LONG4
      return read_long(stream, graph, stream.take_number(4));
    case 'F':  // FLOAT
      return read_float_line(stream, graph);
    case 'G':  // BINFLOAT
      stream.take(8);
      return graph.add(Kind::real);
    case 'S':  // STRING
    case 'V':  // UNICODE
      return read_text_line(stream, graph, opcode == 'S');
    case 'U':     // SHORT_BINSTRING
    case '\x8c':  // SHORT_BINUNICODE
      return read_counted(stream, graph, Kind::text, 1);
    case 'T':  // BINSTRING
    case 'X':  // BINUNICODE
      return read_counted(stream, graph, Kind::text, 4);
    case '\x8d':  // BINUNICODE8
      return read_counted(stream, graph, Kind::text, 8);
    case 'C':  // SHORT_BINBYTES
      return read_counted(stream, graph, Kind::bytes, 1);
    case 'B':  // BINBYTES
      return read_counted(stream, graph, Kind::bytes, 4);
    case '\x8e':  // BINBYTES8
    case '\x96':  // BYTEARRAY8
      return read_counted(stream, graph, Kind::bytes, 8);
    case '\x97':  // NEXT_BUFFER: its content travels apart from the pickle.
      return graph.add(Kind::bytes);
    case 'c':  // GLOBAL
      return read_global(stream, graph);
    case '\x82':  // EXT1
    case '\x83':  // EXT2
    case '\x84':  // EXT4
      return add_global(graph, "extension", std::to_string(stream.take_number(1U << (opcode - '\x82'))));
    case 'P':  // PERSID
      stream.take_line(0);
      return graph.add(Kind::persistent);
    default:
      return kNothing;
  }
}

std::uint64_t read_index_line(Stream& stream) {
  const std::string line = stream.take_line(kLongestName);
  if (line.empty() || line.find_first_not_of("0123456789") != std::string::npos)
    throw Damaged("a malformed memo index");
  std::uint64_t index = ~std::uint64_t{0};
  std::from_chars(line.data(), line.data() + line.size(), index);
  return index;
}

ValueId read_global(Stream& stream, Graph& graph) {
  const auto name_line = [&stream] {
    std::string line = stream.take_line(kLongestName);
    if (line.empty() || line.find_first_of(" ,\t\r") != std::string::npos) throw Damaged("a malformed name");
    return line;
  };
  const std::string module = name_line();
  return add_global(graph, module, name_line());
}

ValueId add_global(Graph& graph, std::string_view module, std::string_view name) {
  if (module == "__builtin__") module = "builtins";
  if (module == "copy_reg") module = "copyreg";
  return graph.add(Kind::global, std::string(module) + "." + std::string(name));
}

ValueId content_of(const Graph& graph, ValueId bytes) {
  if (graph.callee(bytes) == "_codecs.encode") bytes = graph.argument(bytes, 0);
  return graph[bytes].kind == Kind::text || graph[bytes].kind == Kind::bytes ? bytes : kNothing;
}

std::string first_bytes_of(const Graph& graph, ValueId bytes) {
  const ValueId content = content_of(graph, bytes);
  const std::string_view text = graph.text(content);
  if (content == bytes) return std::string(text);
  std::string latin1;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool wide = (text[i] & 0x80) != 0 && i + 1 < text.size();
    latin1 += wide ? static_cast<char>(((text[i] & 0x03) << 6) | (text[i + 1] & 0x3F)) : text[i];
    if (wide) ++i;
  }
  return latin1;
}

}  // namespace shipscan::files::pickle
