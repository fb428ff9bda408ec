// Just enough of Unicode to tell names from other text, whatever the process's locale.
#pragma once

#include <cstddef>
#include <string_view>

namespace shipscan::core {

struct Character {
  char32_t value = 0;
  std::size_t length = 0;  ///< In bytes; 0 if they are not UTF-8.
};

// Every key of every small dict passes through the functions below, so ASCII takes no call.
inline constexpr char32_t kEndOfAscii = 0x80;
[[nodiscard]] Character first_beyond_ascii(std::string_view text);
[[nodiscard]] bool is_letter_beyond_ascii(char32_t c);
[[nodiscard]] bool is_digit_beyond_ascii(char32_t c);
[[nodiscard]] inline bool within(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }

/// `text` must not be empty.
[[nodiscard]] inline Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  return lead < kEndOfAscii ? Character{lead, 1} : first_beyond_ascii(text);
}

/// A letter of any script, or a mark that combines with one. Those that are invisible do not count.
[[nodiscard]] inline bool is_letter(char32_t c) {
  return c < kEndOfAscii ? within(c, 'a', 'z') || within(c, 'A', 'Z') : is_letter_beyond_ascii(c);
}

/// A decimal digit of any script.
[[nodiscard]] inline bool is_digit(char32_t c) {
  return c < kEndOfAscii ? within(c, '0', '9') : is_digit_beyond_ascii(c);
}

/// A capital of the basic Latin, Greek or Cyrillic alphabet.
[[nodiscard]] inline bool is_capital(char32_t c) {
  if (c < kEndOfAscii) return within(c, 'A', 'Z');
  return within(c, 0xC0, 0xDE) || within(c, 0x391, 0x3A9) || within(c, 0x400, 0x42F);
}

/// Whether this letter is a whole syllable or word, as in Chinese, Japanese and Korean.
[[nodiscard]] inline bool is_syllable(char32_t c) {
  return c >= 0x3040 && (c <= 0xA4CF || within(c, 0xAC00, 0xD7A3) || within(c, 0xF900, 0xFAFF) || c >= 0x20000);
}

}  // namespace shipscan::core
