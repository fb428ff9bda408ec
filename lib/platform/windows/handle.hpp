// What the calls of Windows share.
#pragma once

#include <windows.h>

#include <memory>
#include <system_error>

namespace shipscan::platform {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/// Empty if the call that gave `handle` has failed.
inline Handle own(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

/// As an errno, where there is one, so that its message is the same on every system.
inline std::error_code last_error() {
  const std::error_code error(static_cast<int>(GetLastError()), std::system_category());
  if (error.value() == ERROR_PATH_NOT_FOUND || error.value() == ERROR_INVALID_NAME) {
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }
  const std::error_condition portable = error.default_error_condition();
  return {portable.value(), portable.category()};
}

}  // namespace shipscan::platform
