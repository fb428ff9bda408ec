#include "core/own_files.hpp"

#include <filesystem>
#include <fstream>
#include <system_error>

#include "core/fork_safe_mutex.hpp"
#include "platform/path.hpp"

namespace shipscan::core {

std::unique_lock<std::recursive_mutex> lock_own_files() {
  struct OwnFiles;
  return std::unique_lock(fork_safe_mutex<OwnFiles>());
}

std::string read_source_line(const std::string& file, int line) {
  constexpr std::size_t kLongestLine = 240;
  std::error_code error;
  const std::filesystem::path path = platform::path_of(file);
  if (!std::filesystem::is_regular_file(path, error)) return {};  // Reading /dev/stdin would consume it.

  const auto lock = lock_own_files();
  std::ifstream in(path);
  std::string text;
  for (int number = 0; number < line; ++number) {
    if (!std::getline(in, text)) return {};
  }
  if (line == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.ends_with('\r')) text.pop_back();
  return text.size() <= kLongestLine ? text : std::string();
}

std::string display_path(const std::string& file) {
  std::error_code error;
  const std::string folder =
      std::filesystem::current_path(error).string() + char{std::filesystem::path::preferred_separator};
  return !error && file.starts_with(folder) ? file.substr(folder.size()) : file;
}

}  // namespace shipscan::core
