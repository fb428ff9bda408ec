#include "report/printable.hpp"

#include <array>
#include <bit>
#include <cstddef>

namespace shipscan::report {
namespace {

struct Character {
  char32_t value = 0;
  std::size_t length = 0;  // 0 if the bytes are not UTF-8.
};

Character first_character(std::string_view text) {
  constexpr std::array<char32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead, 1};
  if (length == 1 || length >= kSmallest.size() || length > text.size()) return {};
  char32_t value = lead & (0x7FU >> length);
  for (const char each : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(each);
    if ((byte & 0xC0U) != 0x80) return {};
    value = (value << 6U) | (byte & 0x3FU);
  }
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  return value < kSmallest.at(length) || value > 0x10FFFF || surrogate ? Character{} : Character{value, length};
}

bool is_control(char32_t c) {
  return c < ' ' || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

std::string spelled_out(char32_t value) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const bool wide = value > 0xFF;
  std::string text = wide ? "\\u" : "\\x";
  for (unsigned digit = wide ? 4 : 2; digit > 0; --digit) text += kDigits[(value >> (4 * (digit - 1))) & 0xFU];
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.length == 0) {
      shown += spelled_out(static_cast<unsigned char>(text.front()));
    } else if (is_control(next.value)) {
      shown += spelled_out(next.value);
    } else {
      shown += text.substr(0, next.length);
    }
    text.remove_prefix(next.length == 0 ? 1 : next.length);
  }
  return shown;
}

}  // namespace shipscan::report
