// Paths are kept as UTF-8 strings, which is what path::string() gives on every system.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace shipscan::platform {

/// Every string becomes a path through this. On Windows, path's own constructor would misread all but ASCII.
[[nodiscard]] inline std::filesystem::path path_of(std::string_view text) {
#ifdef _WIN32
  return std::u8string(text.begin(), text.end());
#else
  return text;
#endif
}

}  // namespace shipscan::platform
