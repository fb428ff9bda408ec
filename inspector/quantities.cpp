#include "quantities.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace shipscan::inspector {
namespace {

struct Quantity {
  long double number = 0;
  std::string unit;  // In lower case.
};

std::optional<Quantity> split(const std::string& text) {
  // libc++ has no from_chars() for a long double. strtold() also takes spaces, signs and hexadecimal.
  const std::string digits = text.substr(0, text.find_first_not_of("0123456789.eE+-"));
  char* end = nullptr;
  Quantity quantity{std::strtold(digits.c_str(), &end), {}};
  const auto length = static_cast<std::size_t>(end - digits.c_str());
  if (length == 0 || text.starts_with('+') || !std::isfinite(quantity.number) || quantity.number < 0)
    return std::nullopt;
  for (const char c : std::string_view(text).substr(length)) {
    if (c != ' ') quantity.unit += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return quantity;
}

// The margin keeps 2.3 MB, which has no exact binary form, from losing its last byte.
std::uint64_t whole_bytes(long double bytes) {
  return bytes + 1e-4L < 0x1p64L ? static_cast<std::uint64_t>(bytes + 1e-4L) : UINT64_MAX;
}

std::optional<std::uint64_t> size_in(const std::string& text) {
  const std::optional<Quantity> quantity = split(text);
  if (!quantity) return std::nullopt;
  std::string_view unit = quantity->unit;
  if (unit.ends_with('b')) unit.remove_suffix(1);
  if (unit.empty()) {
    return quantity->number == std::floor(quantity->number) ? std::optional(whole_bytes(quantity->number))
                                                            : std::nullopt;
  }
  const std::size_t prefix = std::string_view("kmgt").find(unit.front());
  if (prefix == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "i")) return std::nullopt;
  return whole_bytes(quantity->number * std::pow(unit.size() > 1 ? 1024.0L : 1000.0L, static_cast<int>(prefix) + 1));
}

}  // namespace

std::uint64_t Growth::allowance(std::uint64_t size) const {
  return percent ? whole_bytes(*percent * static_cast<long double>(size) / 100) : bytes;
}

std::uint64_t parse_size(const std::string& text) {
  if (const auto size = size_in(text)) return *size;
  throw std::runtime_error("'" + text + "' is not a size such as 1500, 1.5MB or 2GiB");
}

Growth parse_growth(const std::string& text) {
  if (const auto quantity = split(text); quantity && quantity->unit == "%") return {0, quantity->number};
  if (const auto size = size_in(text)) return {*size};
  throw std::runtime_error("'" + text + "' is neither a share such as 10% nor a size such as 50MB");
}

std::uint64_t parse_count(const std::string& text) {
  std::uint64_t count = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc() || rest != end) throw std::runtime_error("'" + text + "' is not a whole number");
  return count;
}

}  // namespace shipscan::inspector
