#include "core/units.hpp"

#include <array>
#include <cmath>
#include <cstddef>

namespace shipscan::core {
namespace {

// By hand, because printf and streams would follow the job's locale.
std::string format_tenths(std::uint64_t tenths) {
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10);
}

}  // namespace

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array kUnits{" kB", " MB", " GB", " TB", " PB", " EB"};
  if (bytes < 1000) return std::to_string(bytes) + " B";
  double tenths = static_cast<double>(bytes) / 100;
  std::size_t unit = 0;
  for (; std::round(tenths) >= 10'000; ++unit) tenths /= 1000;
  return format_tenths(static_cast<std::uint64_t>(std::round(tenths))) + kUnits.at(unit);
}

std::string format_count(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

std::string format_count(std::uint64_t count, std::string_view noun) {
  return format_count(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string format_share(std::uint64_t part, std::uint64_t whole) {
  if (part >= whole) return "100.0%";
  return format_tenths(static_cast<std::uint64_t>(static_cast<long double>(part) * 1000 / whole)) + "%";
}

}  // namespace shipscan::core
