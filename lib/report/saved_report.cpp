#include "report/saved_report.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/codes.hpp"
#include "report/json.hpp"

namespace shipscan::report {
namespace {

constexpr int kDeepestTree = 200;
constexpr double kLargestExactDouble = 0x1p53;

[[noreturn]] void reject(const std::string& cause) { throw std::runtime_error("not a shipscan report: " + cause); }

// JSON that is valid starts with an ASCII character, which gives UTF-16 away even with no BOM. Beyond ASCII, a valid
// file has characters only inside strings, where an escape can stand for them.
std::string in_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  const bool marked = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (!marked && bytes.substr(0, 2).find('\0') == std::string_view::npos) return std::string(bytes);
  const std::size_t high = bytes.front() == '\xFE' || bytes.front() == '\0' ? 0 : 1;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (std::size_t at = marked ? 2 : 0; at + 1 < bytes.size(); at += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[at + high]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1 - high]);
    if (first == 0 && second < 0x80) {
      text += static_cast<char>(second);
    } else {
      text += {'\\', 'u', kDigits[first / 16], kDigits[first % 16], kDigits[second / 16], kDigits[second % 16]};
    }
  }
  return text;
}

const Json& required(const Json& object, const std::string& key) {
  if (!object.is_object() || !object.contains(key)) reject("the key \"" + key + "\" is missing");
  return object[key];
}

bool has(const Json& object, const std::string& key) { return object.contains(key) && !object[key].is_null(); }

std::string text_at(const Json& object, const std::string& key, std::string_view fallback = {}) {
  if (!has(object, key)) return std::string(fallback);
  if (!object[key].is_string()) reject("\"" + key + "\" is not a string");
  return object[key].get<std::string>();
}

std::uint64_t number_at(const Json& object, const std::string& key) {
  const Json& value = required(object, key);
  // Tools that keep all numbers as doubles may write 12 as 12.0.
  const double real = value.is_number_float() ? value.get<double>() : -1;
  const bool whole = real >= 0 && real <= kLargestExactDouble && real == std::floor(real);
  if (!value.is_number_unsigned() && !whole) reject("\"" + key + "\" is not a whole number from 0 up");
  return value.get<std::uint64_t>();
}

std::uint64_t number_or(const Json& object, const std::string& key, std::uint64_t fallback) {
  return has(object, key) ? number_at(object, key) : fallback;
}

// The enum's first value unless another is named.
template <typename Enum>
Enum named_at(const Json& object, const std::string& key, std::span<const std::string_view> names) {
  const auto name = std::ranges::find(names, text_at(object, key));
  return static_cast<Enum>(name != names.end() ? name - names.begin() : 0);
}

const Json& list_at(const Json& object, const std::string& key) {
  static const Json kEmpty = Json::array();
  if (!has(object, key)) return kEmpty;
  if (!object[key].is_array()) reject("\"" + key + "\" is not a list");
  return object[key];
}

std::vector<std::string> texts_at(const Json& object, const std::string& key) {
  std::vector<std::string> texts;
  for (const Json& each : list_at(object, key)) {
    if (!each.is_string()) reject("\"" + key + "\" is not a list of strings");
    texts.push_back(each.get<std::string>());
  }
  return texts;
}

int position_at(const Json& object, const std::string& key) {
  return static_cast<int>(std::min<std::uint64_t>(number_or(object, key, 0), INT_MAX));
}

bool flag_at(const Json& object, const std::string& key) { return has(object, key) && object[key] == true; }

Location location_of(const Json& json) {
  return {text_at(json, "file"),   position_at(json, "line"), position_at(json, "column"),
          text_at(json, "source"), text_at(json, "name"),     text_at(json, "remark")};
}

Checked checked_of(const Json& json) {
  if (!json.is_object()) reject("\"checked\" is not an object");
  return {text_at(json, "destination"), text_at(json, "file"), position_at(json, "line"), text_at(json, "start_method"),
          flag_at(json, "by_default")};
}

std::vector<Finding> findings_at(const Json& object, const std::string& key) {
  std::vector<Finding> findings;
  for (const Json& json : list_at(object, key)) {
    required(json, "code");
    const std::optional<Code> code = core::code_named(text_at(json, "code"));
    if (!code) {
      throw std::runtime_error("this shipscan does not know the code \"" + text_at(json, "code") +
                               "\"; a newer one may have written the report");
    }
    const std::string severity = text_at(json, "severity");
    if (severity != "error" && severity != "warning") reject("\"severity\" is neither error nor warning");
    findings.push_back({*code, severity == "error" ? Severity::error : Severity::warning, text_at(json, "path"),
                        text_at(json, "type"), text_at(json, "detail"), text_at(json, "message", info(*code).message),
                        text_at(json, "help", info(*code).help),
                        has(json, "location") ? std::optional(location_of(json["location"])) : std::nullopt,
                        number_or(json, "count", 1), texts_at(json, "notes"), flag_at(json, "left_out")});
  }
  return findings;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is capped
SizeNode node_of(const Json& json, int depth) {
  if (depth > kDeepestTree) reject("its tree is over " + std::to_string(kDeepestTree) + " levels deep");
  SizeNode node;
  node.bytes = number_at(json, "bytes");
  node.name = text_at(json, "name");
  node.type = text_at(json, "type");
  node.detail = text_at(json, "detail");
  node.count = number_or(json, "count", 1);
  node.also_held_by = texts_at(json, "also_held_by");
  node.kind = named_at<SizeNode::Kind>(json, "kind", kKindNames);

  std::uint64_t rest = node.bytes;
  bool fits = true;
  for (const Json& child : list_at(json, "children")) {
    const std::uint64_t bytes = node.children.emplace_back(node_of(child, depth + 1)).bytes;
    fits = fits && bytes <= rest;
    rest -= bytes;
  }
  if (!fits || (!node.children.empty() && rest != 0)) reject("the sizes below \"" + node.name + "\" do not add up");
  return node;
}

// The parser has no limit of its own, and an ordered object copies its members, by recursion, when it grows.
Json parse(const std::string& text) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 4 * kDeepestTree) reject("it is nested too deeply");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) throw std::runtime_error("the JSON is truncated");
    const auto line = std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(error.byte) - 1, '\n') + 1;
    throw std::runtime_error("the JSON is not valid, at line " + std::to_string(line));
  } catch (const Json::out_of_range&) {
    reject("a number is too large");
  }
}

}  // namespace

bool starts_like_json(std::string_view head) {
  std::string text = in_utf8(head);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  // The length in front of a safetensors file can read as the same two characters, but it has zeros.
  return text.starts_with("{\"") && text.substr(0, sizeof(std::uint64_t)).find('\0') == std::string::npos;
}

Report read_saved_report(std::string_view bytes) {
  const Json json = parse(in_utf8(bytes));
  if (const std::uint64_t schema = number_at(json, "schema"); schema != kSchema) {
    throw std::runtime_error("the report has schema " + std::to_string(schema) + ", and this shipscan reads only " +
                             std::to_string(kSchema));
  }
  required(json, "findings");
  SizeNode tree = node_of(required(json, "tree"), 0);
  if (number_or(json, "total_bytes", tree.bytes) != tree.bytes) reject("\"total_bytes\" is not the size of its tree");
  const Report report{text_at(json, "serializer"), std::move(tree), findings_at(json, "findings"),
                      findings_at(json, "silenced"), named_at<Report::Subject>(json, "subject", kSubjectNames)};
  return has(json, "checked") ? report.with_checked(checked_of(json["checked"])) : report;
}

}  // namespace shipscan::report
