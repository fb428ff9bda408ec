// A saved report is refused with a cause, or can be written in every form and is read back the same.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "report/diff.hpp"
#include "report/sarif.hpp"
#include "report/saved_report.hpp"
#include "require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace shipscan::report;
  std::optional<shipscan::Report> report;
  try {
    report = read_saved_report({reinterpret_cast<const char*>(data), size});
  } catch (const std::runtime_error&) {
    return 0;
  }
  const std::string json = report->to_json();
  const shipscan::Report again = read_saved_report(json);
  require(again.to_json() == json, "what is written is read back the same");
  const Diff diff = diff_of(*report, again);
  require(diff.changes.empty() && diff.findings.empty() && diff.fixed.empty(), "nothing differs from itself");
  for (const std::string& text : {report->to_text(), report->to_html(), sarif_of(*report, "file", "1")}) {
    require(text.find('\x1b') == std::string::npos, "no escape sequence is written");
  }
  return 0;
}
