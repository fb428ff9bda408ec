#include "lessons.hpp"

#include <algorithm>
#include <cstddef>

#include "codes_page.hpp"

namespace shipscan::inspector {
namespace {

// "[text](page.md#part)" becomes "text (docs/page.md)".
std::string with_links_spelled_out(std::string_view line) {
  std::string text;
  for (std::size_t middle = line.find("]("); middle != std::string_view::npos; middle = line.find("](")) {
    const std::size_t start = line.rfind('[', middle);
    const std::size_t end = line.find(')', middle);
    if (start == std::string_view::npos || end == std::string_view::npos) break;
    const std::string_view target = line.substr(middle + 2, end - middle - 2);
    text.append(line.substr(0, start)).append(line.substr(start + 1, middle - start - 1));
    text.append(" (docs/").append(target.substr(0, target.find('#'))) += ')';
    line.remove_prefix(end + 1);
  }
  return text.append(line);
}

}  // namespace

std::string_view lesson_on(const CodeInfo& code) {
  const std::string heading = std::string(code.name) + "\n\n";
  for (const std::string_view section : kCodesPage) {
    if (section.starts_with(heading)) return section.substr(heading.size());
  }
  return {};
}

std::string without_markup(std::string_view lesson, bool colour) {
  constexpr std::string_view kHeading = "### ";
  std::string text;
  bool in_program = false;
  while (!lesson.empty()) {
    const std::string_view line = lesson.substr(0, lesson.find('\n'));
    lesson.remove_prefix(std::min(line.size() + 1, lesson.size()));
    if (line.starts_with("```")) {
      in_program = !in_program;
      continue;
    }
    if (in_program) {
      text.append(line.empty() ? "" : "    ").append(line);
    } else if (line.starts_with(kHeading)) {
      text.append(colour ? "\x1b[1m" : "").append(line.substr(kHeading.size())).append(colour ? ":\x1b[0m" : ":");
    } else {
      text += with_links_spelled_out(line);
    }
    text += '\n';
  }
  return text;
}

}  // namespace shipscan::inspector
