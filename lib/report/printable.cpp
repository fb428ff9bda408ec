#include "report/printable.hpp"

#include "core/unicode.hpp"

namespace shipscan::report {
namespace {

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
    const core::Character next = core::first_character(text);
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
