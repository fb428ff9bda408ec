#include "core/path.hpp"

#include <algorithm>
#include <cstddef>
#include <stdexcept>

namespace shipscan::core {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || is_upper(c); }

// Tokens, hashes and record numbers have long unbroken words, many digits, or letters and digits in turn.
bool looks_like_word(std::string_view word) {
  constexpr std::size_t kLongest = 24;
  constexpr std::size_t kLongestWithDigits = 15;
  constexpr std::ptrdiff_t kMostDigits = 5;
  constexpr int kMostTurns = 3;
  constexpr int kMostHumps = 4;
  if (!std::ranges::all_of(word, [](char c) { return is_letter(c) || is_digit(c); })) return false;
  const auto digits = std::ranges::count_if(word, is_digit);
  int turns = 0;
  int humps = 0;
  for (std::size_t i = 1; i < word.size(); ++i) {
    turns += is_digit(word[i]) != is_digit(word[i - 1]) ? 1 : 0;
    humps += is_upper(word[i]) && !is_upper(word[i - 1]) ? 1 : 0;
  }
  return word.size() <= (digits > 0 ? kLongestWithDigits : kLongest) && digits <= kMostDigits && turns <= kMostTurns &&
         humps <= kMostHumps;
}

}  // namespace

std::vector<std::string> split_path(std::string_view text) {
  std::vector<std::string> segments;
  while (!text.empty()) {
    std::size_t length = std::min(text.find_first_of(".[]"), text.size());
    if (text.front() == '[') length = text.find(']') + 1;  // 0 if it is never closed
    if (length == 0 || text.starts_with("[]")) return {};
    segments.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
    if (text == ".") return {};
    if (text.starts_with('.')) text.remove_prefix(1);
  }
  return segments;
}

void append_segment(std::string& path, std::string_view segment) {
  if (!path.empty() && !segment.starts_with('[')) path += '.';
  path += segment;
}

std::string join_segments(std::span<const std::string> segments) {
  constexpr std::size_t kLongest = 24;
  constexpr std::size_t kKeptAtEachEnd = 6;
  std::string path;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    if (segments.size() > kLongest && i == kKeptAtEachEnd) {
      i = segments.size() - kKeptAtEachEnd;
      append_segment(path, "(...)");
    }
    append_segment(path, segments[i]);
  }
  return path;
}

bool looks_like_name(std::string_view key) {
  constexpr std::size_t kLongest = 96;
  if (key.empty() || key.size() > kLongest) return false;
  // A layer in a sequence has a number for a name: "0.weight".
  if (std::ranges::none_of(key, is_letter) || (is_digit(key.front()) && key.find('.') == std::string_view::npos)) {
    return false;
  }
  while (!key.empty()) {
    const std::size_t end = std::min(key.find_first_of("._"), key.size());
    if (!looks_like_word(key.substr(0, end))) return false;
    key.remove_prefix(std::min(end + 1, key.size()));
  }
  return true;
}

std::string element_segment(std::uint64_t position, std::string_view key) {
  return looks_like_name(key) ? "['" + std::string(key) + "']" : "[" + std::to_string(position) + "]";
}

PathPattern::PathPattern(std::string_view text) : segments_(split_path(text)) {
  if (segments_.empty()) {
    throw std::invalid_argument("shipscan: \"" + std::string(text) +
                                "\" in silence_paths is not a path such as task.shards[*].file");
  }
}

bool PathPattern::covers(std::span<const std::string> path) const {
  return is_prefix_of(path) || (!path.empty() && is_prefix_of(path.subspan(1)));
}

bool PathPattern::is_prefix_of(std::span<const std::string> path) const {
  const auto matches = [](const std::string& wanted, const std::string& segment) {
    return wanted == segment || wanted == (segment.starts_with('[') ? kAnyElement : "*");
  };
  return path.size() >= segments_.size() && std::equal(segments_.begin(), segments_.end(), path.begin(), matches);
}

}  // namespace shipscan::core
