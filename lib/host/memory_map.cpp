#include "host/memory_map.hpp"

#include <algorithm>
#include <fstream>
#include <locale>
#include <sstream>

#include "core/own_files.hpp"

namespace shipscan::host {

MemoryMap::MemoryMap() {
  const auto lock = core::lock_own_files();
  std::ifstream maps("/proc/self/maps");
  std::istringstream fields;
  fields.imbue(std::locale::classic());
  for (std::string line; std::getline(maps, line);) {
    fields.clear();
    fields.str(line);
    Mapping& mapping = mappings_.emplace_back();
    char dash = 0;
    std::string permissions;
    std::string skipped;
    fields >> std::hex >> mapping.begin >> dash >> mapping.end >> permissions >> skipped >> skipped >> skipped;
    std::getline(fields >> std::ws, mapping.path);
    mapping.readable = permissions.starts_with('r');
  }
}

const Mapping* MemoryMap::find(std::uintptr_t address) const {
  const auto mapping = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return mapping != mappings_.end() && mapping->begin <= address ? &*mapping : nullptr;
}

}  // namespace shipscan::host
