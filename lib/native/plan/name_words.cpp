#include "native/plan/name_words.hpp"

#include <algorithm>

namespace shipscan::native {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

Words words_of(std::string_view name) {
  Words words(1);
  bool after_lower = false;
  for (const char c : name) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool lower = c >= 'a' && c <= 'z';
    if (((upper && after_lower) || (!upper && !lower)) && !words.back().empty()) words.emplace_back();
    if (upper || lower) words.back() += upper ? static_cast<char>(c - 'A' + 'a') : c;
    after_lower = lower;
  }
  if (words.back().empty()) words.pop_back();
  if (words.size() > 1 && words.front() == "m") words.erase(words.begin());
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_of(name), [words](const std::string& word) { return is_among(word, words); });
}

}  // namespace shipscan::native
