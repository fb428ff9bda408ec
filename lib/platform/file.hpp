// What std::filesystem and streams do not offer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <system_error>
#include <utility>

namespace shipscan::platform {

/// The same for every name of one file.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;

struct FileStatus {
  bool folder = false;
  bool regular = false;
  std::uint64_t bytes = 0;
  FileIdentity identity{};
};

/// Follows links, and reads nothing.
[[nodiscard]] FileStatus status_of(const std::filesystem::path& path, std::error_code& error);

/// Whether it is a symbolic link or, on Windows, a junction.
[[nodiscard]] bool is_link(const std::filesystem::directory_entry& entry);

/// A descriptor for read_at(), which no child inherits; or a negative number, with errno set.
[[nodiscard]] int open_to_read(const std::filesystem::path& file);

/// As pread().
[[nodiscard]] std::ptrdiff_t read_at(int descriptor, std::span<char> into, std::uint64_t offset);

void close_file(int descriptor);

/// Makes a folder in the temporary one, which only this user can read. Throws std::system_error.
[[nodiscard]] std::filesystem::path make_scratch_folder();

}  // namespace shipscan::platform
