#include "host/memory_map.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <string_view>

#include "core/own_files.hpp"

namespace shipscan::host {
namespace {

std::string_view take_field(std::string_view& line, char separator = ' ') {
  const std::string_view field = line.substr(0, line.find(separator));
  line.remove_prefix(std::min(line.find_first_not_of(separator, field.size()), line.size()));
  return field;
}

std::uintptr_t address_in(std::string_view field) {
  constexpr int kHexadecimal = 16;
  std::uintptr_t address = 0;
  std::from_chars(field.begin(), field.end(), address, kHexadecimal);
  return address;
}

}  // namespace

MemoryMap::MemoryMap() {
  const auto lock = core::lock_own_files();
  std::ifstream maps("/proc/self/maps");
  for (std::string text; std::getline(maps, text);) {
    std::string_view line = text;
    Mapping& mapping = mappings_.emplace_back();
    mapping.begin = address_in(take_field(line, '-'));
    mapping.end = address_in(take_field(line));
    const std::string_view access = take_field(line);
    mapping.readable = access.starts_with('r');
    for (int field = 0; field < 3; ++field) take_field(line);  // The offset, the device and the inode.
    mapping.path = line;
    mapping.anonymous = access.ends_with('p') && (line.empty() || line == "[heap]");
  }
}

const Mapping* MemoryMap::find(std::uintptr_t address) const {
  const auto mapping = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return mapping != mappings_.end() && mapping->begin <= address ? &*mapping : nullptr;
}

}  // namespace shipscan::host
