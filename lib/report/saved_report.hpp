// Reads the JSON form back, also after an editor or a shell has added a BOM or CRLF, or made it UTF-16.
#pragma once

#include <shipscan/report.hpp>

#include <string_view>

namespace shipscan::report {

/// Whether a file that starts with these bytes holds a JSON object. No binary payload does.
[[nodiscard]] bool starts_like_json(std::string_view head);

/// Throws std::runtime_error, with the cause in one line, unless `bytes` is a whole report whose sizes add up.
[[nodiscard]] Report read_saved_report(std::string_view bytes);

}  // namespace shipscan::report
