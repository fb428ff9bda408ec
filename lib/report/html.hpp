// One offline page. Its script draws the JSON form; where scripts are blocked, it shows the text form.
#pragma once

#include <string>
#include <string_view>

namespace shipscan::report {

/// `diff` is the JSON form of the changes that led to this report, if there was an earlier one.
[[nodiscard]] std::string html_page(std::string_view json, std::string_view text, std::string_view diff = "null");

}  // namespace shipscan::report
