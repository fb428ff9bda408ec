#include "core/path.hpp"

#include <algorithm>
#include <cstddef>
#include <stdexcept>

#include "core/unicode.hpp"

namespace shipscan::core {
namespace {

// Tokens, hashes and record numbers have long unbroken words, many digits, or letters and digits in turn.
class Word {
 public:
  void add(char32_t c, bool digit) {
    const bool capital = is_capital(c);
    turns_ += length_ > 0 && digit != after_digit_ ? 1 : 0;
    humps_ += length_ > 0 && capital && !after_capital_ ? 1 : 0;
    digits_ += digit ? 1 : 0;
    length_ += is_syllable(c) ? 2 : 1;  // Or a whole sentence, which has no spaces in those scripts, would pass.
    after_digit_ = digit;
    after_capital_ = capital;
  }

  [[nodiscard]] bool looks_like_data() const {
    constexpr int kLongest = 24;
    constexpr int kLongestWithDigits = 15;
    constexpr int kMostDigits = 5;
    constexpr int kMostTurns = 3;
    constexpr int kMostHumps = 4;
    return length_ > (digits_ > 0 ? kLongestWithDigits : kLongest) || digits_ > kMostDigits || turns_ > kMostTurns ||
           humps_ > kMostHumps;
  }

 private:
  int length_ = 0;
  int digits_ = 0;
  int turns_ = 0;
  int humps_ = 0;
  bool after_digit_ = false;
  bool after_capital_ = false;
};

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// A module's numbered child is "encoder[0]" in a live object and "encoder.0" in a file, and one pattern serves both.
bool matches(const std::string& wanted, const std::string& segment) {
  if (wanted == segment) return true;
  const std::string index = as_index(segment);
  if (wanted == kAnyElement) return is_element(index);
  if (wanted == kAnyName) return !is_element(segment) || is_number(segment.substr(1, segment.size() - 2));
  return !wanted.starts_with("[#") && as_index(wanted) == index;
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
  // A layer in a sequence has a number for a name: "0.weight".
  if (key.empty() || (is_digit(first_character(key).value) && key.find('.') == std::string_view::npos)) return false;
  Word word;
  bool has_letter = false;
  for (std::size_t characters = 0; !key.empty(); ++characters) {
    const auto [c, length] = first_character(key);
    if (length == 0 || characters == kLongestName) return false;
    key.remove_prefix(length);
    if (c == '.' || c == '_') {
      word = {};
      continue;
    }
    const bool letter = is_letter(c);
    if (!letter && !is_digit(c)) return false;
    has_letter = has_letter || letter;
    word.add(c, !letter);
    if (word.looks_like_data()) return false;
  }
  return has_letter;
}

std::string element_segment(std::uint64_t position, std::string_view key) {
  return looks_like_name(key) ? "['" + std::string(key) + "']" : "[" + std::to_string(position) + "]";
}

std::string element_segment(const Element& element) {
  if (element.form == Element::Form::number) return "[" + std::to_string(element.number) + "]";
  if (element.form == Element::Form::constant) return "[" + std::string(element.key) + "]";
  if (element.form == Element::Form::position && !looks_like_name(element.key)) {
    return "[#" + std::to_string(element.position) + "]";
  }
  return element_segment(element.position, element.key);
}

bool is_small_number(std::int64_t key) {
  constexpr std::int64_t kLargest = 99'999;  // As many digits as a word in a name may have.
  return key >= -kLargest && key <= kLargest;
}

std::string as_index(std::string_view segment) {
  if (segment.starts_with("[#")) return "[" + std::string(segment.substr(2));
  return is_number(segment) ? "[" + std::string(segment) + "]" : std::string(segment);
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

bool PathPattern::may_cover_below(std::span<const std::string> path) const {
  const auto goes_on = [this](std::span<const std::string> start) {
    return start.size() < segments_.size() &&
           std::ranges::equal(std::span(segments_).first(start.size()), start, matches);
  };
  return goes_on(path) || (!path.empty() && goes_on(path.subspan(1)));
}

bool PathPattern::is_prefix_of(std::span<const std::string> path) const {
  return path.size() >= segments_.size() && std::equal(segments_.begin(), segments_.end(), path.begin(), matches);
}

}  // namespace shipscan::core
