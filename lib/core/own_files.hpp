// The files that shipscan itself reads.
#pragma once

#include <mutex>
#include <string>

namespace shipscan::core {

/// Held for as long as shipscan has a file open, and while a descriptor of the job is checked. A number that the job
/// has closed can then never look open because another thread's inspection is using it.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_own_files();

/// One line of a source file, counted from 1. Empty if it cannot be read.
[[nodiscard]] std::string read_source_line(const std::string& file, int line);

/// The path relative to the working directory, if it lies below that.
[[nodiscard]] std::string display_path(const std::string& file);

}  // namespace shipscan::core
