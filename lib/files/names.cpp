#include "files/names.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>

#include "core/path.hpp"
#include "core/unicode.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

// The length of the character that `text` starts with; 0 if it is malformed or a control character.
std::size_t character_length(std::string_view text) {
  const auto [value, length] = core::first_character(text);
  return value < ' ' || (value >= 0x7F && value < 0xA0) ? 0 : length;
}

}  // namespace

std::string printable(std::string_view text, std::size_t longest) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string shown;
  while (!text.empty() && shown.size() < longest) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      const auto byte = static_cast<unsigned char>(text.front());
      shown += {'\\', 'x', kDigits[byte / 16U], kDigits[byte % 16U]};
    }
    shown += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text.empty() ? shown : shown + "...";
}

std::string quoted_segment(std::string_view name) { return "['" + printable(name) + "']"; }

bool looks_like_attribute(std::string_view name) {
  return !name.empty() && name.find('.') == std::string_view::npos && core::looks_like_name("x." + std::string(name));
}

bool looks_like_array_name(std::string_view key) {
  // Adapters and wrappers make names longer than any field's, so each stretch is judged by itself.
  constexpr std::size_t kLongest = 200;
  if (key.size() > kLongest || key.starts_with('/')) return false;
  bool has_word = false;
  while (!key.empty()) {
    const std::string_view part = key.substr(0, key.find_first_of("./:-"));
    if (!part.empty() && !looks_like_attribute(part)) return false;
    has_word = has_word || part.find_first_not_of("0123456789_") != std::string_view::npos;
    key.remove_prefix(std::min(part.size() + 1, key.size()));
  }
  return has_word;
}

std::string array_detail(std::string_view dtype, std::span<const std::uint64_t> shape) {
  std::string sizes;
  for (const std::uint64_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return printable(dtype, 32) + "[" + sizes + "]";
}

std::string numpy_dtype_name(std::string_view code) {
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.empty()) return "?";
  std::uint16_t bytes = 0;
  const char* end = std::from_chars(code.data() + 1, code.data() + code.size(), bytes).ptr;
  const std::string bits = std::to_string(bytes * 8) + std::string(end, code.data() + code.size());
  switch (code.front()) {
    case 'b':
      return "bool";
    case 'i':
      return "int" + bits;
    case 'u':
      return "uint" + bits;
    case 'f':
      return "float" + bits;
    case 'c':
      return "complex" + bits;
    case 'M':
      return "datetime64";
    case 'm':
      return "timedelta64";
    case 'O':
      return "object";
    default:
      return std::string(code);
  }
}

std::uint64_t element_count(std::span<const std::uint64_t> shape) {
  if (std::ranges::count(shape, 0U) != 0) return 0;
  std::uint64_t count = 1;
  for (const std::uint64_t size : shape) count = checked_product(count, size);
  return count;
}

}  // namespace shipscan::files
